import { expect, test } from "bun:test";
import { NODE_IMAGE } from "../../support/containers/base-images.ts";
import { SLOW, withEngine } from "../../support/containers/engine.ts";
import { idleAgent, mockProvider, providerEnvironment, testPod } from "../../support/containers/pod.ts";
import { eventually } from "../../support/eventually.ts";
import { jsonLines } from "../../support/proxy.ts";

/** Recalls the id of each entry that it holds. */
const MEMORY_SERVICE = `
const held = new Set();
http.createServer(async (request, response) => {
  const { entry, entry_ids = [] } = await require("stream/consumers").json(request);
  if (entry) held.add(entry.id);
  for (const id of entry_ids) held.delete(id);
  response.end(JSON.stringify({ memories: [...held].map((text) => ({ text })) }));
}).listen(8000);`;

const TURN = `node -e '
fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
  method: "POST",
  headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY },
  body: JSON.stringify({ model: "openai/gpt-4o", messages: [{ role: "user", content: "né🙂 ".repeat(40000) }] }),
}).then((response) => (process.exitCode = response.ok ? 0 : 1))'`;

withEngine("a memory service with no published port", () => {
  test(
    "is made to forget, and is filled again from history",
    async () => {
      const routes = { recall: { path: "/recall" }, retain: { path: "/retain" }, forget: { path: "/forget" } };
      const notes = {
        image: NODE_IMAGE,
        command: ["node", "--eval", MEMORY_SERVICE],
        expose: [8000],
        stop_signal: "SIGKILL",
      };
      const memory = { service: "notes", "timeout-ms": 5000 };
      await using pod = testPod(
        {
          bot: idleAgent({ cllama: "passthrough", "cllama-env": providerEnvironment, memory }),
          notes: { ...notes, "x-claw": { "describe-file": "./notes.json" } },
          provider: mockProvider,
        },
        { "notes.json": { version: 2, service: "notes", memory: routes } },
      );
      await pod.up();
      /** Takes a turn, and returns its id and those that it recalled. */
      const turn = async () => {
        expect(await pod.shell("bot", TURN)).toMatchObject({ status: 0 });
        const { id, request_effective } = jsonLines(await pod.output("history", "export", "bot")).at(-1);
        return { id, recalled: JSON.stringify(request_effective).match(/hist1_\w+/g) ?? [] };
      };
      const first = await turn();
      const second = await turn();
      expect(second.recalled).toEqual([first.id]);

      const forgot = await pod.output("memory", "forget", "notes", "--agent", "bot", "--entry-id", first.id);
      const third = await turn();
      expect(forgot).toBe("Forgot 1 entry for bot");
      expect(third.recalled).toEqual([second.id]);

      await pod.output("compose", "restart", "notes");
      const filled = await eventually(() => pod.output("memory", "backfill", "notes"), { seconds: 60 });
      expect(filled).toContain("Backfilled 2 entries across 1 agent to http://notes:8000/retain");
      expect((await turn()).recalled).toEqual([second.id, third.id]);

      await pod.output("compose", "stop", "cllama");
      expect((await pod.claw("memory", "backfill", "notes")).stderr).toContain("the pod's proxy is not running");
    },
    SLOW,
  );
});
