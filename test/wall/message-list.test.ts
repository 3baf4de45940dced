import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { MessageList } from "#wall/retained/message-list";
import { sieveFor } from "#wall/retained/pack";

const CONTENTS = ["", 'say "Hi"', "a\\b\nc", "né🙂", "\ud83d alone", "ZÜRICH", "\u0000"];

const messagesFrom = (first, count) =>
  Array.from({ length: count }, (_, index) => first + index).map((time) => ({
    id: String(time),
    channel: "1",
    time,
    authorId: "9",
    author: "ana",
    content: CONTENTS[time % CONTENTS.length],
    editedAt: time % 3 ? undefined : "later",
  }));

test("a channel's messages read as a plain list does, whatever was added, replaced or dropped", async () => {
  const step = fc.tuple(fc.constantFrom("prepend", "replace", "drop"), fc.nat(450), fc.nat(450));
  const property = fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
    const list = new MessageList();
    let plain = [];
    for (const [action, one, other] of steps) {
      const first = plain[0]?.time ?? 100_000;
      if (action === "prepend") {
        list.prepend(messagesFrom(first - one, one));
        plain = messagesFrom(first - one, one + plain.length);
      } else if (action === "replace") {
        const start = Math.max(0, plain.length - one);
        list.replaceFrom(start, messagesFrom(first + start, other));
        plain = messagesFrom(first, start + other);
      } else {
        list.dropOldest(one);
        plain = plain.slice(one);
      }
      expect(list.slice(0)).toEqual(plain);
      expect(list.slice(one, other)).toEqual(plain.slice(one, other));
      expect([list.oldest?.id, list.newest?.id]).toEqual([plain[0]?.id, plain.at(-1)?.id]);
      expect(list.firstIndex(({ time }) => time >= first + other)).toBe(
        plain.filter(({ time }) => time < first + other).length,
      );
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});

test.each(['"hi"', "\\B\nc", "É🙂", "\ud83d", "zürich", "\u0000"])(
  "a search for %j skips no pack that holds it",
  (text) => {
    const list = new MessageList();
    list.prepend(messagesFrom(1, 500));
    const sifted = (wanted) => list.runs(0, 400).flatMap((read) => read(sieveFor(wanted)));

    expect(sifted(`${text} and more`)).toEqual([]);
    expect(sifted(text)).toHaveLength(400);
  },
);
