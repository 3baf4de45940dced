import { expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { claw } from "../../support/binaries.ts";
import { eventually } from "../../support/eventually.ts";
import { fakeProvider } from "../../support/fake-provider.ts";
import { failing, fakeService, memoryOf } from "../../support/fake-service.ts";
import { jsonLines, startProxy } from "../../support/proxy.ts";
import { SDK_CLIENTS } from "../../support/sdk-clients.ts";
import { latestContext } from "../context/transcripts.ts";

const [chat] = SDK_CLIENTS;
const TOMBSTONES = ".claw-memory-tombstones/bot/tombstones.jsonl";

/** A pod's folder in which `bot` has had three turns and `other` one. */
async function podWithHistory() {
  const stack = new AsyncDisposableStack();
  const service = stack.use(
    fakeService({ "/recall": { memories: [{ text: "Likes tea." }] }, "/retain": {}, "/forget": {} }),
  );
  const provider = stack.use(fakeProvider());
  const files = { "memory.json": memoryOf(service) };
  const layout = { ".claw-runtime/.keep": "", "governance/.keep": "" };
  const proxy = stack.use(
    await startProxy({ provider, files: layout, agents: { bot: { files }, other: { files }, loner: {} } }),
  );
  const { home } = proxy;
  symlinkSync(home.path("context"), home.path(".claw-runtime/context"));
  symlinkSync(home.path("history"), home.path(".claw-session-history"));
  symlinkSync(home.path("governance"), home.path(".claw-governance"));

  for (const [index, agent] of ["bot", "bot", "bot", "other"].entries()) {
    await proxy.chat(`Turn ${index}, with sk-live-${"a1".repeat(12)}`, {}, { agent });
    await eventually(() => expect(service.to("/retain")).toHaveLength(index + 1));
  }
  const live = service.to("/retain").map(({ body }) => body);
  service.requests.length = 0;
  const memory = (verb, ...args) => claw(["memory", verb, "notes", "--url", service.url, ...args], { cwd: home.root });
  const replayed = () => service.to("/retain").map(({ body }) => body.entry.id);
  return Object.assign(stack, {
    service,
    provider,
    proxy,
    home,
    memory,
    live,
    replayed,
    ids: live.map(({ entry }) => entry.id),
  });
}

test("a backfill sends just what the service would have got turn by turn", async () => {
  await using pod = await podWithHistory();
  expect((await pod.proxy.post("/v1/embeddings", { model: "openai/small", input: "Not a turn." })).status).toBe(200);

  const { stdout } = await pod.memory("backfill");

  expect(stdout).toBe(
    `Replayed 3 entries for bot\nReplayed 1 entry for other\nBackfilled 4 entries across 2 agents to ${pod.service.url}/retain\n`,
  );
  expect(pod.service.requests.map(({ body }) => body)).toEqual(pod.live);
  expect(pod.service.requests[0].headers.authorization).toBe("Bearer memory-token");
});

test("a backfill can be narrowed by agent, time and number", async () => {
  await using pod = await podWithHistory();

  await pod.memory(
    "backfill",
    "--agent",
    "bot",
    "--after",
    pod.live[0].entry.ts,
    "--limit",
    "1",
    "--auth-token",
    "mine",
  );

  expect(pod.replayed()).toEqual([pod.ids[1]]);
  expect(pod.service.requests[0].headers.authorization).toBe("Bearer mine");
});

test("what is forgotten gets a tombstone, stays in history, and is left out of backfills", async () => {
  await using pod = await podWithHistory();
  const [first, second, third, others] = pod.ids;

  const forgot = await pod.memory("forget", "--agent", "bot", "--entry-id", first, "--reason", "asked to");
  const more = await pod.memory(
    "forget",
    "--agent",
    "bot,other",
    "--entry-id",
    `${first},${third}`,
    "--entry-id",
    others,
  );
  await pod.memory("backfill");

  expect(forgot.stdout).toBe("Forgot 1 entry for bot\n");
  expect(more.stdout).toBe("Forgot 1 entry for bot (1 already forgotten)\nForgot 1 entry for other\n");
  expect(pod.service.to("/forget").map(({ body }) => body)).toMatchObject([
    { agent_id: "bot", pod: "test", metadata: { path: "forget" }, entry_ids: [first], reason: "asked to" },
    { agent_id: "bot", entry_ids: [third] },
    { agent_id: "other", entry_ids: [others] },
  ]);
  expect(jsonLines(pod.home.read(TOMBSTONES))[0]).toEqual({
    version: 1,
    ts: expect.any(String),
    agent_id: "bot",
    memory_service: "notes",
    entry_id: first,
    reason: "asked to",
  });
  expect(pod.replayed()).toEqual([second]);
  expect(await pod.proxy.history()).toHaveLength(3);
});

test.each(["running", "down"])(
  "a forget takes old injections out of a conversation, with the proxy %s",
  async (state) => {
    await using pod = await podWithHistory();
    const messages = [];
    const ask = async () => {
      messages.push(chat.user("Go on"));
      messages.push(...(await chat.ask(pod.proxy, messages)).messages);
      return latestContext(pod.provider);
    };
    await ask();
    pod.service.routes["/recall"] = { memories: [{ text: "Likes jazz." }] };
    expect(await ask()).toContain("Likes tea.");

    if (state === "down") await pod.proxy.stop("SIGKILL");
    await pod.memory("forget", "--agent", "bot", "--entry-id", pod.ids[0]);
    if (state === "down") await pod.proxy.start();

    expect(await ask()).not.toContain("Likes tea.");
    expect(pod.home.read("history/context-ledger/bot/overlay.jsonl")).not.toContain("Likes tea.");
    pod.service.routes["/recall"] = { memories: [] };
    await pod.proxy.restart();
    expect(await ask()).toContain("Likes jazz.");
  },
);

test("a tombstone holds for its own service only, in a file saved by any editor", async () => {
  await using pod = await podWithHistory();
  const line = (memory_service, entry_id) =>
    JSON.stringify({ version: 1, ts: "", agent_id: "bot", memory_service, entry_id });
  pod.home.write(TOMBSTONES, `\ufeff${line("elsewhere", pod.ids[0])}\r\n\r\n${line("notes", pod.ids[1])}`);

  await pod.memory("forget", "--agent", "bot", "--entry-id", pod.ids[2]);
  await pod.memory("backfill", "--agent", "bot");

  expect(pod.replayed()).toEqual([pod.ids[0]]);
});

test("a mistake is named, and nothing is sent or marked as forgotten", async () => {
  await using pod = await podWithHistory();
  const refusal = async (running) => {
    const { status, stderr } = await running;
    expect(status).toBe(1);
    return stderr;
  };
  const forget = (agent, ids) => pod.memory("forget", "--agent", agent, "--entry-id", ids);

  expect(await refusal(forget("bot", `${pod.ids[0]},hist1_typo`))).toContain("not in the history of bot: hist1_typo");
  expect(await refusal(forget("other", pod.ids[0]))).toContain("not in the history of other");
  expect(await refusal(forget("loner", pod.ids[0]))).toContain('"loner" does not use notes');
  expect(await refusal(forget(",", pod.ids[0]))).toContain("--agent is empty");
  expect(await refusal(claw(["memory", "backfill", "nots"], { cwd: pod.home.root }))).toContain("this pod has notes");
  expect(pod.service.requests).toEqual([]);

  pod.service.routes["/forget"] = pod.service.routes["/retain"] = failing(503);
  expect(await refusal(forget("bot", pod.ids[0]))).toContain("nothing was forgotten for bot: the service answered 503");
  expect(await refusal(pod.memory("backfill"))).toContain(`stopped at ${pod.ids[0]}`);
  expect(existsSync(pod.home.path(TOMBSTONES))).toBe(false);

  pod.home.write(TOMBSTONES, '{"version":1,"ts');
  expect(await refusal(pod.memory("backfill"))).toContain("tombstones.jsonl:1: not valid JSON");
}, 30_000);
