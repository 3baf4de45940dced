import { afterEach, expect, setSystemTime, test } from "bun:test";
import { appendFileSync } from "node:fs";
import * as fc from "fast-check";
import { Ledger } from "#proxy/budget/ledger";
import { Timeline } from "#proxy/budget/timeline";
import { folder } from "../support/folder.ts";

afterEach(() => setSystemTime());

test("through any run of holds, settlements and crashes, the ledger is the sum of what was charged", () => {
  const step = fc.record({
    act: fc.constantFrom("hold", "hold", "settle", "settle", "crash", "tear"),
    nanos: fc.nat(1e9),
    pick: fc.nat(),
  });
  const property = fc.property(fc.array(step, { maxLength: 30, size: "max" }), (steps) => {
    using home = folder();
    let ledger = Ledger.open(home.root);
    let open = [];
    let charged = 0;
    for (const { act, nanos, pick } of steps) {
      if (act === "hold") open.push(ledger.hold(nanos, 1, true));
      else if (act === "settle" && open.length > 0) {
        ledger.settle(open.splice(pick % open.length, 1)[0], { nanos, requests: 1, unpriced: 0 });
        charged += nanos;
      } else if (act !== "settle") {
        if (act === "tear" && open.length > 0) appendFileSync(home.path("ledger.jsonl"), '{"at":1,"na');
        charged += open.reduce((sum, hold) => sum + hold.nanos, 0);
        open = [];
        ledger = Ledger.open(home.root);
      }
      expect(ledger.spent.since(0).nanos).toBe(charged);
      expect(ledger.held.nanos).toBe(open.reduce((sum, hold) => sum + hold.nanos, 0));
    }
  });
  fc.assert(property, { seed: 3, numRuns: 40 });
});

test("merging old charges never lowers a window's sum, nor stretches the window by over a thousandth", () => {
  const charge = fc.record({ gap: fc.oneof(fc.nat(20), fc.nat(1e6)), nanos: fc.nat(1e6) });
  const property = fc.property(fc.array(charge, { maxLength: 300, size: "max" }), fc.nat(5e7), (charges, window) => {
    const timeline = new Timeline();
    let now = 1e9;
    const made = charges.map(({ gap, nanos }) => {
      now += gap;
      timeline.add(now, { nanos, requests: 1, unpriced: 0 });
      return { at: now, nanos };
    });
    const exactSince = (time) => made.filter(({ at }) => at > time).reduce((sum, { nanos }) => sum + nanos, 0);

    timeline.compact(now);

    expect(timeline.since(now - window).nanos).toBeWithin(
      exactSince(now - window),
      exactSince(now - window * 1.001 - 1) + 1,
    );
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});

test("a year of a charge every five minutes fits in a small file", () => {
  using home = folder();
  const ledger = Ledger.open(home.root);
  const start = Date.now();

  for (let minute = 0; minute < 525_600; minute += 5) {
    setSystemTime(start + minute * 60_000);
    ledger.settle(ledger.hold(0, 1, false), { nanos: 1000, requests: 1, unpriced: 0 });
  }

  expect(Ledger.open(home.root).spent.since(0).requests).toBe(105_120);
  expect(home.read("ledger.jsonl").length).toBeLessThan(3e6);
});
