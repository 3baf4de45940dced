import { afterAll, beforeAll, expect, test } from "bun:test";
import { mockDiscord } from "../support/mock-discord.mjs";
import { contents, HOUR, startWall } from "../support/wall.ts";

let discord;
let wall;
const said = {};

beforeAll(async () => {
  discord = await mockDiscord({ channels: { 1: ["t"], 2: ["t"], 3: ["t"] } });
  const post = (channel, content, hoursAgo, author) =>
    discord.post(channel, content, { at: Date.now() - hoursAgo * HOUR, author });
  said.expired = post("1", "old ACME news", 30);
  said.buy = post("1", "Buy ACME (a+b)", 5);
  said.sell = post("2", "sell acme", 4, { username: "Ticker", discriminator: "4242", bot: true });
  said.secret = post("3", "acme secret", 3);
  said.summer = post("1", "ÉTÉ", 1, "ben");
  wall = await startWall(discord, { agents: { bot: ["1", "2"], other: ["3"] } });
  await wall.shows("channels=1,2", "backfill_status=complete");
});
afterAll(async () => {
  await wall.stop();
  discord[Symbol.dispose]();
});

test("a reply gives each message's source, and how much is retained", async () => {
  const time = ({ timestamp }) => new Date(timestamp).toISOString();
  const { id, author, content } = said.buy;
  expect(await wall.search({ query: "buy" })).toEqual({
    messages: [
      {
        id,
        channel_id: "1",
        source_handle: `1/${id}`,
        author_id: author.id,
        author: "ana",
        content,
        timestamp: time(said.buy),
      },
    ],
    retained_coverage: {
      oldest_ts: time(said.buy),
      newest_ts: time(said.summer),
      buffer_size: 3,
      backfill_status: "complete",
    },
    status: "ok",
  });
});

test.each([
  [{ query: "aCmE" }, ["Buy ACME (a+b)", "sell acme"]],
  [{ query: "acme", limit: 1 }, ["sell acme"]],
  [{ query: "acme", channels: "1" }, ["Buy ACME (a+b)"]],
  [{ query: "acme", since: "4h30m" }, ["sell acme"]],
  [{ query: "acme", author: "ticker" }, ["sell acme"]],
  [{ query: "(a+b" }, ["Buy ACME (a+b)"]],
  [{ query: "été" }, ["ÉTÉ"]],
  [{ query: ".*" }, []],
])("a search for %j finds only what it should, in the agent's own channels", async (args, expected) => {
  expect(contents(await wall.search(args))).toEqual(expected);
});

test("messages are read by id, by handle, and by an id written as a number", async () => {
  const reply = await wall.messages({
    message_ids: [said.summer.id],
    source_handles: [`2/${said.sell.id}`, `1/${said.summer.id}`],
  });
  expect(contents(reply)).toEqual(["sell acme", "ÉTÉ"]);
  expect(contents(await wall.messages(`{"message_ids": [${said.buy.id}]}`))).toEqual(["Buy ACME (a+b)"]);
});

test("a range is read forwards from `after`, and otherwise backwards", async () => {
  expect(contents(await wall.messages({ after: said.buy.id, limit: 1 }))).toEqual(["sell acme"]);
  expect(contents(await wall.messages({ before: said.summer.id, limit: 1 }))).toEqual(["sell acme"]);
  expect(contents(await wall.messages({ after: said.buy.timestamp, before: "2h" }))).toEqual(["sell acme"]);
  expect(contents(await wall.messages({ limit: 1 }))).toEqual(["ÉTÉ"]);
});

test("neither an id nor a handle reaches into another agent's channel", async () => {
  expect(await wall.messages({ message_ids: [said.secret.id] })).toMatchObject({ messages: [], status: "not_found" });
  expect(await wall.messages({ source_handles: [`3/${said.secret.id}`] })).toMatchObject({
    error: "channel_not_allowed",
  });
});

test("an empty reply says whether there was nothing, or it is no longer retained", async () => {
  expect((await wall.search({ query: "news" })).status).toBe("empty");
  expect((await wall.search({ query: "news", since: "48h" })).status).toBe("not_in_buffer");
  expect((await wall.messages({ message_ids: [said.expired.id] })).status).toBe("not_in_buffer");
  expect((await wall.messages({ before: "26h" })).status).toBe("not_in_buffer");
});

test.each([
  ["{", 400, "invalid_json"],
  ["[]", 400, "invalid_json"],
  ["{}", 400, "invalid_argument"],
  ['{"query": {}}', 400, "invalid_argument"],
  ['{"query": "a", "limit": 201}', 400, "invalid_argument"],
  ['{"query": "a", "since": "yesterday"}', 400, "invalid_argument"],
])("the body %s is refused", async (body, status, error) => {
  const response = await wall.post("/search_channel_context", body);
  expect([response.status, (await response.json()).error]).toEqual([status, error]);
});

test("a large body, a wrong method and an unknown path are refused", async () => {
  expect((await wall.post("/search_channel_context", { query: "a".repeat(70_000) })).status).toBe(413);
  expect((await wall.send("/search_channel_context")).status).toBe(405);
  expect((await wall.send("/messages")).status).toBe(404);
});
