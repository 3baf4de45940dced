import { expect, test } from "bun:test";
import { eventually } from "../../support/eventually.ts";
import { fakeProvider } from "../../support/fake-provider.ts";
import { fakeService, feedOf, memoryOf } from "../../support/fake-service.ts";
import { startProxy } from "../../support/proxy.ts";
import { SDK_CLIENTS } from "../../support/sdk-clients.ts";
import { injectionsIn, latestContext } from "./transcripts.ts";

const [chat] = SDK_CLIENTS;
const withBlocks = (...blocks) => ({ files: { "context-blocks.json": { version: 1, blocks } } });

test("memory, blocks, feeds and the time come in one message, in that order", async () => {
  const memories = [{ text: "Likes tea.", kind: "fact", source: "chat", ts: "2026-01-01T00:00:00Z", score: 0.9 }];
  await using service = fakeService({ "/prices": "ACME 12\n", "/news": "Calm.", "/recall": { memories } });
  await using provider = fakeProvider();
  const { files } = withBlocks(
    { id: "focus", text: "Be brief." },
    { id: "first", kind: "motto", text: "Read on.", placement: "before_feeds" },
  );
  files["feeds.json"] = [feedOf(service, "prices"), feedOf(service, "news")];
  files["memory.json"] = memoryOf(service);
  await using proxy = await startProxy({ provider, agents: { bot: { files, timezone: "America/New_York" } } });

  await proxy.chat();

  const [, ...lines] = latestContext(provider).split("\n");
  expect(lines.pop()).toMatch(/^Current time: \d{4}-\d\d-\d\d \d+:\d\d [AP]M E[SD]T \(America\/New_York\)$/);
  expect(lines.join("\n")).toBe(`
--- BEGIN MEMORY (from notes) ---
[kind=fact, source=chat, ts=2026-01-01T00:00:00Z, score=0.90]
Likes tea.
--- END MEMORY ---

--- BEGIN CONTEXT BLOCKS placement=before_feeds ---
--- CONTEXT BLOCK: motto/first ---
Read on.
--- END CONTEXT BLOCKS ---

--- BEGIN FEED: prices (from market) ---
ACME 12
--- END FEED: prices ---
--- BEGIN FEED: news (from market) ---
Calm.
--- END FEED: news ---

--- BEGIN CONTEXT BLOCKS placement=after_feeds ---
--- CONTEXT BLOCK: context_block/focus ---
Be brief.
--- END CONTEXT BLOCKS ---
`);
});

test.each([
  [{ timezone: "Mars/Olympus" }, { TZ: "Asia/Tokyo" }, /M GMT\+9 \(Asia\/Tokyo\)$/],
  [{}, {}, /M UTC$/],
])("without a usable zone of its own, an agent gets TZ, and then UTC", async (bot, env, ending) => {
  await using provider = fakeProvider();
  await using proxy = await startProxy({ provider, env, agents: { bot } });

  await proxy.chat();

  expect(latestContext(provider)).toMatch(ending);
});

test("blocks are audited when injected and when skipped, and cut between characters", async () => {
  await using provider = fakeProvider();
  const bot = withBlocks(
    { id: "cut", text: "ab🙂🙂", max_chars: 3 },
    { id: "off", text: "Hidden", enabled: false },
    { id: "blank", text: " \n" },
    { id: "daily", text: "Hidden", cadence: "daily" },
    { id: "top", text: "Hidden", placement: "top" },
  );
  await using proxy = await startProxy({ provider, agents: { bot } });

  await proxy.chat();

  expect(latestContext(provider)).toContain("context_block/cut ---\nab🙂\n--- END");
  expect(latestContext(provider)).not.toMatch(/Hidden|blank/);
  expect(proxy.audit("context_block")).toMatchObject([
    { context_block_id: "daily", context_block_status: "skipped", context_block_reason: "unsupported_cadence" },
    { context_block_id: "top", context_block_status: "skipped", context_block_reason: "unsupported_placement" },
    { context_block_id: "cut", context_block_status: "injected", context_block_placement: "after_feeds" },
  ]);
});

test("half of a surrogate pair in a block never reaches the provider", async () => {
  await using provider = fakeProvider();
  await using proxy = await startProxy({ provider, agents: { bot: withBlocks({ id: "odd", text: "ab\ud83d" }) } });

  await proxy.chat();

  expect(latestContext(provider)).toContain("ab\ufffd");
});

test("a conversation is told once that a block no longer holds", async () => {
  await using provider = fakeProvider();
  await using proxy = await startProxy({ provider, agents: { bot: withBlocks({ id: "focus", text: "Be brief." }) } });
  const messages = [];
  const ask = async () => {
    messages.push(chat.user("Go on"));
    messages.push(...(await chat.ask(proxy, messages)).messages);
    return injectionsIn(provider.requests.at(-1)).filter((text) => text.includes("[No longer current: context blocks"));
  };
  await ask();

  proxy.setAgent("bot", withBlocks());

  await eventually(async () => expect(await ask()).toHaveLength(1));
  expect(await ask()).toHaveLength(1);
  expect(proxy.audit("context_block")).toHaveLength(1);
});
