import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { eventually } from "../support/eventually.ts";
import { folder } from "../support/folder.ts";
import { EXAMPLES, upExample } from "./example-pod.ts";

const SECRET = "The spare key is under the blue flowerpot.";

/** The service alone, on loopback. Use it with `await using`. */
async function startService(data) {
  const env = { HOST: "127.0.0.1", PORT: "0", MEMORY_FILE: data.path("memory.sqlite") };
  const child = Bun.spawn([process.execPath, `${EXAMPLES}/reference-memory/service/main.ts`], { env });
  const [url] = /http\S+/.exec(Buffer.from((await child.stdout.getReader().read()).value));
  const post = (path, body) => fetch(url + path, { method: "POST", body: JSON.stringify({ agent_id: "a", ...body }) });
  return {
    post,
    retain: (id, request_original, more) =>
      post("retain", { entry: { id, ts: "2027-01-01T00:00:00Z", request_original, ...more } }),
    recall: async (query, more) =>
      (await (await post("recall", { query, ...more })).json()).memories.map(({ text }) => text),
    [Symbol.asyncDispose]: () => child[Symbol.asyncDispose](),
  };
}

const user = (content) => ({ role: "user", content });

test.each([
  ["chat", { messages: [user("An older key."), user(SECRET), user("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>> spare")] }],
  ["Anthropic", { messages: [user([{ type: "image" }, { type: "text", text: SECRET }])] }],
  ["OpenClaw", { messages: [user(`[Sat 2027-01-02 10:27 UTC] ${SECRET}\n\nRuntime: agent=main | os=Linux`)] }],
  ["Responses", { input: SECRET }],
])("a turn in the %s format is kept once, for its own agent, across a restart", async (_, request) => {
  using data = folder();
  {
    await using first = await startService(data);
    await first.retain("one", request);
    await first.retain("one", request);
    await first.retain("two", request, { new_messages: [] });
  }
  await using service = await startService(data);

  expect(await service.recall('Any "spares" OR (NEAR')).toEqual([SECRET]);
  expect(await service.recall("Something else?")).toEqual([]);
  expect(await service.recall("spare", { agent_id: "b" })).toEqual([]);
});

test("what is forgotten is gone from the file, and is not learnt again", async () => {
  using data = folder();
  await using service = await startService(data);
  const file = () => readFileSync(data.path("memory.sqlite"), "latin1");
  await service.retain("one", { input: SECRET });
  await service.retain("two", { input: "The spare tyre is flat." });
  await service.post("forget", { agent_id: "b", entry_ids: ["two"] });
  expect(file()).toContain("flowerpot");

  expect(await (await service.post("forget", { entry_ids: ["one", "late"] })).json()).toEqual({ forgotten: 1 });
  await service.retain("one", { input: SECRET });
  await service.retain("late", { input: SECRET });

  expect(await service.recall("spare")).toEqual(["The spare tyre is flat."]);
  expect(file()).not.toContain("werpot");
});

test("a reply to recall stays within the proxy's limit, and a bad call is refused", async () => {
  using data = folder();
  await using service = await startService(data);
  for (let id = 0; id < 12; id++) await service.retain(`${id}`, { input: `spare ${"鍵".repeat(5000)}` });

  expect((await (await service.post("recall", { query: "spare" })).bytes()).length).toBeWithin(1000, 16 * 1024);
  for (const path of ["retain", "forget"]) expect((await service.post(path, {})).status).toBe(400);
  expect((await service.post("recall", { agent_id: 7 })).status).toBe(400);
});

withEngine("the reference-memory example", () => {
  let pod;

  beforeAll(async () => {
    pod = await upExample("reference-memory");
  }, SLOW);
  afterAll(() => pod?.remove(), SLOW);

  async function recalledIn(session) {
    await pod.output("invoke", "assistant", "--session", session, `Where is the spare key, this ${session}?`);
    return pod.lastPrompt("assistant");
  }

  test(
    "recalls one conversation in another, until it is told to forget, backfill or no",
    async () => {
      await pod.output("invoke", "assistant", "--session", "monday", SECRET);
      await eventually(async () => expect(await recalledIn("friday")).toContain("flowerpot"));

      const [{ id }] = await pod.history("assistant");
      await pod.output("memory", "forget", "memory", "--agent", "assistant", "--entry-id", id);
      expect(await pod.output("memory", "backfill", "memory")).toContain("Backfilled");

      const prompt = await recalledIn("sunday");
      expect(prompt).toContain("this friday");
      expect(prompt).not.toContain("flowerpot");
    },
    SLOW,
  );
});
