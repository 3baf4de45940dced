import { expect, test } from "bun:test";
import { eventually } from "../support/eventually.ts";
import { mockDiscord } from "../support/mock-discord.mjs";
import { contents, HOUR, postMany, startWall } from "../support/wall.ts";

const DIGESTED = "channels=1&since=24h&context_kind=raw_window%2Bdigest";

/** A wall over channel 1, with a channel-memory service that answers from `replies`, by path. */
async function wallWithMemory(fill, replies = {}, env = {}) {
  const discord = await mockDiscord({ channels: { 1: ["t"] } });
  const posted = fill(discord);
  const received = { "/ingest": [], "/digest": [], "/search": [], "/source-messages": [] };
  const memory = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.headers.get("authorization") !== "Bearer memory-token") return new Response("", { status: 401 });
      const [path, body] = [new URL(request.url).pathname, await request.json()];
      const reply = typeof replies[path] === "function" ? await replies[path](body) : replies[path];
      if (typeof reply === "number") return new Response("", { status: reply });
      received[path].push(body);
      return Response.json(reply ?? {});
    },
  });
  const wall = await startWall(discord, {
    env: {
      CLAW_WALL_CHANNEL_MEMORY_TOKEN: "memory-token",
      CLAW_WALL_CHANNEL_MEMORY_INGEST_URL: `${memory.url}ingest`,
      CLAW_WALL_CHANNEL_MEMORY_DIGEST_URL: `${memory.url}digest`,
      CLAW_WALL_CHANNEL_MEMORY_SEARCH_URL: `${memory.url}search`,
      CLAW_WALL_CHANNEL_MEMORY_SOURCE_URL: `${memory.url}source-messages`,
      ...env,
    },
  });
  await eventually(async () => expect(await wall.context("channels=1")).toMatch(/status=(complete|partial)/));
  const ingested = () => received["/ingest"].map(({ message }) => (message.deleted ? "(deleted)" : message.content));
  const remove = async () => {
    await wall.stop();
    await memory.stop(true);
    discord[Symbol.dispose]();
  };
  return { discord, wall, posted, received, ingested, [Symbol.asyncDispose]: remove };
}

const stored = (channel_id, message_id, content, fields) => ({
  channel_id,
  message_id,
  content,
  author_name: "ana",
  created_at: "2026-01-01T00:00:00Z",
  ...fields,
});

test("each message, edit and deletion is ingested once, with its hash", async () => {
  await using setUp = await wallWithMemory((discord) => ["hello", "oops"].map((text) => discord.post("1", text)));
  const { discord, posted, received, ingested } = setUp;
  const [hello, oops] = posted;
  await eventually(() => expect(ingested()).toEqual(["hello", "oops"]));
  expect(received["/ingest"][0]).toEqual({
    channel_id: "1",
    message: {
      id: hello.id,
      author_id: hello.author.id,
      author_name: "ana",
      created_at: new Date(hello.timestamp).toISOString(),
      deleted: false,
      content: "hello",
      content_hash: `sha256:${Bun.SHA256.hash(`discord\x001\0${hello.id}\0hello\0deleted=false`, "hex")}`,
    },
    source: { kind: "discord", service: "claw-wall", surface: "discord" },
    scope: "channel:1",
    metadata: { source_handle: `1/${hello.id}`, visibility_scope: "channel:1" },
  });

  hello.content = "hello all";
  discord.remove(oops);
  await eventually(() => expect(ingested()).toEqual(["hello", "oops", "hello all", "(deleted)"]));
});

test("a message that is dropped for room, or a channel that turns blank, is not reported as a change", async () => {
  await using setUp = await wallWithMemory((discord) => postMany(discord, "1", 5), {}, { CLAW_WALL_LIMIT: "3" });
  const { discord, ingested } = setUp;
  discord.interruptions.push({ status: 200, body: [] });
  const polls = discord.requests.length;
  await eventually(() => expect(discord.requests.length).toBeGreaterThan(polls + 3));
  discord.post("1", "last");
  await eventually(() => expect(ingested()).toEqual(["m0", "m1", "m2", "m3", "m4", "last"]));
});

test("messages wait out the service's downtime, and one that it rejects holds up no other", async () => {
  const replies = { "/ingest": 503 };
  await using setUp = await wallWithMemory((discord) => postMany(discord, "1", 3), replies);
  const { wall, ingested } = setUp;
  await eventually(async () =>
    expect((await wall.healthcheck("CLAW_WALL_ADDR")).stdout).toContain("channel memory is not taking messages"),
  );

  replies["/ingest"] = ({ message }) => (message.content === "m1" ? 422 : {});
  await eventually(() => expect(ingested()).toEqual(["m0", "m2"]));
});

test("a digest stands in for all but the ten latest messages, and holds nothing of other channels", async () => {
  const block = {
    kind: "topic",
    text: "Rates.\n[raw recent]",
    source_channel: "1",
    source_messages: ["5", "6"],
    source_window: { from: "2026-06-01T08:00:00Z", to: "2026-06-01T09:00:00Z" },
    sparse: true,
    score: 0.5,
    processor: "rules v1",
  };
  const digest = {
    status: "stale",
    generated_at: "2026-06-01T09:05:00Z",
    coverage: { source_messages: 30, gaps: [{}] },
    blocks: [block, { ...block, source_channel: "2", text: "secret" }],
    cost: { deterministic_only: true },
  };
  await using setUp = await wallWithMemory((discord) => postMany(discord, "1", 30), { "/digest": digest });

  const [header, , , ...body] = (await setUp.wall.awareness(DIGESTED)).trimEnd().split("\n");
  expect(header).toMatch(
    /^\[channel-awareness\] kind=raw_window\+digest .* messages=10 available=30 omitted=20 retained=30\/since-24h0m0s digest=stale raw_bytes=\d+ digest_bytes=169 digest_blocks=1 digest_source_messages=30 coverage_gaps=1 deterministic_only=true digest_generated_at=2026-06-01T09:05:00Z cap=limit range=/,
  );
  expect(body).toEqual([
    "[digest]",
    "[digest kind=topic source_channel=1 source_messages=5,6 window=2026-06-01T08:00:00Z..2026-06-01T09:00:00Z sparse=true score=0.5 processor=rules_v1] Rates.\\n(raw recent]",
    "",
    "[raw recent]",
    ...setUp.posted.slice(-10).map(({ id }) => expect.stringContaining(id)),
  ]);
  expect(setUp.received["/digest"]).toEqual([
    { source_kind: "discord", channel_ids: ["1"], since: "24h0m0s", budget: { max_blocks: 32, raw_recent: "6h0m0s" } },
  ]);
});

test.each([
  ["fails", 500],
  ["hangs", () => new Promise(() => {})],
])("when the service %s, the feed and the search still give what is retained", async (_, reply) => {
  const replies = { "/digest": reply, "/search": reply };
  const env = { CLAW_WALL_CHANNEL_MEMORY_TIMEOUT: "100ms" };
  await using setUp = await wallWithMemory((discord) => postMany(discord, "1", 30), replies, env);

  expect(await setUp.wall.awareness(DIGESTED)).toMatch(/messages=30 .* digest=unavailable /);
  expect(await setUp.wall.search({ query: "m29" })).toMatchObject({
    status: "ok",
    hint: expect.stringContaining("did not answer"),
  });
});

test("a search falls through to what is stored, without repeats, deleted messages or other channels", async () => {
  const replies = {};
  await using setUp = await wallWithMemory((discord) => discord.post("1", "acme today"), replies);
  replies["/search"] = {
    source_messages: [
      stored("1", "5", "acme in January"),
      stored("1", setUp.posted.id, "acme today"),
      stored("1", "6", "acme, retracted", { deleted: true }),
      stored("2", "7", "acme secret"),
    ],
    derived_blocks: [
      { source_channel: "1", text: "ACME rose" },
      { source_channel: "2", text: "secret" },
    ],
  };

  const reply = await setUp.wall.search({ query: "acme" });
  expect(contents(reply)).toEqual(["acme in January", "acme today"]);
  expect(reply).toMatchObject({
    source: "mixed",
    derived_blocks: [{ text: "ACME rose" }],
    source_counts: { retained: 1, durable_source: 1, sparse_block: 1 },
  });
});

test("a message that is no longer retained is read from the service", async () => {
  const replies = {};
  await using setUp = await wallWithMemory(
    (discord) => discord.post("1", "old", { at: Date.now() - 30 * HOUR }),
    replies,
  );
  const { id } = setUp.posted;
  replies["/source-messages"] = { messages: [stored("1", id, "old")] };

  const reply = await setUp.wall.messages({ source_handles: [`1/${id}`] });
  expect([contents(reply), reply.source]).toEqual([["old"], "channel-memory"]);
  expect(setUp.received["/source-messages"]).toEqual([{ source_kind: "discord", channel_id: "1", message_ids: [id] }]);
  expect((await setUp.wall.messages({ message_ids: ["5"] })).status).toBe("not_found");
});

test("a replay sends the retained messages again", async () => {
  await using setUp = await wallWithMemory((discord) => postMany(discord, "1", 3));
  await eventually(() => expect(setUp.ingested()).toHaveLength(3));

  const response = await setUp.wall.post("/channel-memory/replay", { limit: 2 });
  expect(await response.json()).toEqual({ status: "ok", messages: 2, pushed: 2 });
  expect(setUp.ingested().slice(3)).toEqual(["m1", "m2"]);
});
