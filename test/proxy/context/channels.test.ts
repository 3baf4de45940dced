import { expect, test } from "bun:test";
import { fakeProvider, providerError } from "../../support/fake-provider.ts";
import { failing, fakeService, feedOf } from "../../support/fake-service.ts";
import { mockDiscord } from "../../support/mock-discord.mjs";
import { startProxy } from "../../support/proxy.ts";
import { SDK_CLIENTS } from "../../support/sdk-clients.ts";
import { postMany, startWall } from "../../support/wall.ts";
import { expectAppendOnly, injectionsIn, latestContext } from "./transcripts.ts";

const [chat] = SDK_CLIENTS;
/** Past 2^53, where neighbouring ids are the same double. */
const idOf = (n) => 9_007_199_254_740_992_000n + BigInt(n);
const CURSOR_FILE = "history/context-ledger/bot/cursor.json";

/** An agent that follows channel 7 of a stand-in for claw-wall. Message n reads `said n;`. */
async function chatting({ env, files, limit = 40, awareness, replies = (_, index) => `Answer ${index}.` } = {}) {
  const posts = [];
  const transcript = (label, { after, context_kind }) => {
    const unread = posts.filter(({ id }) => !after || id > BigInt(after.split(":")[1]));
    const shown = unread.slice(-limit);
    const counts = `messages=${shown.length} available=${unread.length} omitted=${unread.length - shown.length}`;
    const cursor = shown.length > 0 ? ` cursor=7:${shown.at(-1).id}` : "";
    const header = `[${label}] kind=${context_kind} channels=7 ${counts}${cursor} range=09:00Z..09:05Z`;
    return [header, "", ...shown.map(({ id, text }) => `[2026-06-01 09:05 source=7/${id}] ana: ${text}`)].join("\n");
  };
  const stack = new AsyncDisposableStack();
  const names = [...(awareness ? ["channel-awareness"] : []), "channel-context"];
  const routes = names.map((name) => [`/${name}`, ({ query }) => transcript(name, query)]);
  const wall = stack.use(fakeService(Object.fromEntries(routes)));
  const provider = stack.use(fakeProvider(replies));
  const feeds = names.map((name) => feedOf(wall, name, { url: `${wall.url}/${name}?channels=7&since=24h` }));
  const agents = { bot: { files: { "feeds.json": feeds } } };
  const proxy = stack.use(await startProxy({ provider, env, files, agents }));

  const post = (count = 1, padding = "") => {
    for (let i = 0; i < count; i++)
      posts.push({ id: idOf(posts.length + 1), text: `${padding}said ${posts.length + 1};` });
  };
  /** Returns a function that takes a turn, and gives the number of each message that the model then has. */
  const conversation = (opening) => {
    const messages = [];
    return async () => {
      messages.push(chat.user(opening));
      messages.push(...(await chat.ask(proxy, messages)).messages);
      return [...latestContext(provider).matchAll(/said (\d+);/g)].map(([, n]) => Number(n));
    };
  };
  return Object.assign(stack, { wall, provider, proxy, post, conversation });
}

test("a conversation gets each message once, by a 64-bit cursor that outlasts a crash", async () => {
  await using pod = await chatting();
  const ask = pod.conversation("Hi");
  pod.post(2);
  await ask();
  pod.post();
  await ask();
  await pod.proxy.restart("SIGKILL");
  await ask();
  pod.post();

  expect(await ask()).toEqual([1, 2, 3, 4]);
  expectAppendOnly(pod.provider.requests);
  expect(latestContext(pod.provider).match(/BEGIN FEED|No longer/g)).toEqual(Array(3).fill("BEGIN FEED"));
  expect(pod.wall.requests.map(({ query }) => [query.context_kind, query.after])).toEqual([
    ["tail", undefined],
    ...[2, 3, 3].map((n) => ["delta_tail", `7:${idOf(n)}`]),
  ]);
  expect(JSON.parse(pod.proxy.home.read(CURSOR_FILE)).channels).toEqual({ 7: { last_message_id: `${idOf(4)}` } });
  expect(pod.proxy.audit("channel_context_op")[1]).toMatchObject({ kind: "delta_tail", channels: ["7"], returned: 1 });
});

test("a side conversation does not use up the main one's messages, and itself starts from the whole window", async () => {
  await using pod = await chatting();
  const main = pod.conversation("Hi");
  pod.post();
  await main();
  pod.post();

  expect(await pod.conversation("Summarise")()).toEqual([1, 2]);
  expect(await main()).toEqual([1, 2]);
});

test("messages that only a failed turn carried come again", async () => {
  await using pod = await chatting({ replies: ["One.", providerError(500, "down"), "Two."] });
  const ask = pod.conversation("Hi");
  pod.post();
  await ask();
  pod.post();

  await expect(ask()).rejects.toThrow("down");

  expect(pod.proxy.home.read(CURSOR_FILE)).toContain(`${idOf(1)}`);
  expect(await ask()).toEqual([1, 2]);
});

test("when old injections are dropped, their messages come back", async () => {
  await using pod = await chatting({ env: { CLLAMA_CONTEXT_MAX_KEPT_BYTES: "10" } });
  const ask = pod.conversation("Hi");
  for (let i = 0; i < 2; i++) {
    pod.post();
    await ask();
  }

  expect(await ask()).toEqual([1, 2]);
  expect(injectionsIn(pod.provider.requests[2])).toHaveLength(1);
});

test.each(["CLLAMA_FEED_MAX_RESPONSE_BYTES", "CLLAMA_FEED_MAX_TOTAL_BYTES"])(
  "what %s cuts off comes in later turns",
  async (variable) => {
    await using pod = await chatting({ env: { [variable]: "2000" } });
    const ask = pod.conversation("Hi");
    pod.post(8, "x".repeat(400));

    expect((await ask()).length).toBeLessThan(5);
    await ask();
    await ask();

    // A message that may have been cut is sent again.
    expect(new Set(await ask())).toEqual(new Set([1, 2, 3, 4, 5, 6, 7, 8]));
  },
);

test("an outage keeps the cursor, and the model is told of it and of its end", async () => {
  await using pod = await chatting();
  const ask = pod.conversation("Hi");
  const working = pod.wall.routes["/channel-context"];
  pod.post();
  await ask();

  pod.wall.routes["/channel-context"] = failing(503);
  await ask();
  pod.wall.routes["/channel-context"] = working;
  await ask();
  pod.post();

  expect(await ask()).toEqual([1, 2]);
  expect(latestContext(pod.provider)).toMatch(/\[Feed unavailable\].*messages=0/s);
});

test("a delta that leaves messages out says so", async () => {
  await using pod = await chatting({ limit: 2 });
  const ask = pod.conversation("Hi");
  pod.post();
  await ask();
  pod.post(5);

  expect(await ask()).toEqual([1, 5, 6]);
  expect(latestContext(pod.provider)).toContain(
    "[channel-context delta] coverage_partial=true omitted_after_cursor=3 newest_returned=09:05Z",
  );
});

test("an agent that was away for longer than the window goes on from its stored cursor", async () => {
  const files = { [CURSOR_FILE]: { version: 1, channels: { 7: { last_message_id: `${idOf(1)}` } } } };
  await using pod = await chatting({ files });
  pod.post(3);

  expect(await pod.conversation("Hi")()).toEqual([2, 3]);
});

test("a runner's new session gets a bootstrap, once, and its epoch is kept from the provider", async () => {
  await using pod = await chatting();
  pod.post();

  for (const epoch of ["a", "a", "b"]) {
    await pod.proxy.chat("Hi", {}, { headers: { "x-claw-consumer-session-epoch": epoch } });
  }

  expect(pod.wall.requests.map(({ query }) => query.context_kind)).toEqual([
    "bootstrap_tail",
    "tail",
    "bootstrap_tail",
  ]);
  expect(pod.provider.requests[0].headers).not.toHaveProperty("x-claw-consumer-session-epoch");
});

test("the awareness window is sent once to a conversation that deltas keep up to date", async () => {
  await using pod = await chatting({ awareness: true });
  const ask = pod.conversation("Hi");
  pod.post();
  await ask();
  pod.post();

  expect(await ask()).toEqual([1, 1, 2]);
  expect(latestContext(pod.provider)).not.toContain("No longer current");
});

test("through claw-wall itself, a backlog in two channels that is over the budget reaches the model whole", async () => {
  using discord = await mockDiscord({ channels: { 1: ["t"], 2: ["t"] } });
  const posted = [...postMany(discord, "1", 20), ...postMany(discord, "2", 20)];
  await using wall = await startWall(discord);
  await wall.shows("channels=1,2&limit=40", "messages=40");
  await using provider = fakeProvider();
  const url = `${wall.url}/channel-context?consumer=bot&channels=1,2&mode=tail&since=24h&limit=40`;
  const files = { "feeds.json": [feedOf(wall, "channel-context", { url, auth: "wall-token" })] };
  await using proxy = await startProxy({
    provider,
    env: { CLLAMA_FEED_MAX_RESPONSE_BYTES: "1200" },
    agents: { bot: { files } },
  });
  const messages = [];

  for (let i = 0; i < 6; i++) {
    messages.push(chat.user("Go on"));
    messages.push(...(await chat.ask(proxy, messages)).messages);
  }

  const context = latestContext(provider);
  expect(context).toContain("[Content truncated]");
  for (const { channel_id, id, author, content } of posted) {
    expect(context).toContain(`source=${channel_id}/${id}] ${author.username}: ${content}\n`);
  }
  expect(proxy.audit("channel_context_op").at(-1)).toMatchObject({ kind: "delta_tail", status: "empty" });
});
