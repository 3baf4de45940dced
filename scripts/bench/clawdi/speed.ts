// Import, search and recall on a large database, through the built binary.
//   bun scripts/bench/clawdi/speed.ts [memories, by default 100000]
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { remember } from "#clawdi/memory/memories";
import { retain } from "#clawdi/pod/diary";
import { Store } from "#clawdi/store/store";
import { misspelt, prose } from "./prose.ts";
import { CLAWDI, scratchFolder, startServer } from "./server.ts";

const MEMORIES = Number(process.argv[2] ?? 100_000);
const SESSIONS = MEMORIES / 10;

using home = scratchFolder();
fillDatabase();
writeSessions();

const [first, second] = [timeCommand("push", "--all"), timeCommand("push", "--all")];
console.log(`${MEMORIES} memories, as many turns of one agent, and ${SESSIONS} sessions`);
console.log(`import ${first.toFixed(0)} ms, again ${second.toFixed(0)} ms: ${(first / second).toFixed(0)}x`);
console.log(`clawdi memory search, start to exit: ${timeCommand("memory", "search", prose(6)).toFixed(0)} ms`);

using server = await startServer(home.path);
const key = clawdi("key", "create", "benchmark");
const tool = (name: string, input: object): Promise<unknown> =>
  server.post("/v1/operations/tool.call", { name, arguments: input }, key);
const recall = (content: string): Promise<unknown> =>
  server.post("/recall", { agent_id: "bot", messages: [{ role: "user", content }] });

await report("memory_search, 8 words", () => tool("memory_search", { query: prose(8) }));
await report("memory_search, misspelt", () => tool("memory_search", { query: misspelt(4) }));
await report("session_search, 3 words", () => tool("session_search", { query: prose(3) }));
await report("session_search, misspelt", () => tool("session_search", { query: misspelt(3) }));
await report("recall, 12 words", () => recall(prose(12)));
await report("recall, 300 words", () => recall(prose(300)));
await report("memory_add", () => tool("memory_add", { content: prose(15) }));
let forgotten = 0;
await report("forget", () => server.post("/forget", { agent_id: "bot", entry_ids: [`e${forgotten++}`] }), 10);

/** Directly, in one transaction: through the server each write would wait for the disk. */
function fillDatabase(): void {
  const store = new Store(join(home.path, "clawdi.db"));
  store.write(() => {
    for (let n = 0; n < MEMORIES; n++) {
      remember(store, { content: prose(15), category: "fact", source: "benchmark" });
      retain(store, "bot@", {
        id: `e${n}`,
        time: Date.UTC(2026, 0) + n * 60_000,
        said: [{ role: "user", text: prose(25) }],
      });
    }
  });
  store.value("PRAGMA wal_checkpoint(TRUNCATE)");
}

/** Claude Code's files: twenty messages of thirty words each. */
function writeSessions(): void {
  const folder = join(home.path, ".claude/projects/-srv-app");
  mkdirSync(folder, { recursive: true });
  for (let n = 0; n < SESSIONS; n++) {
    const lines = Array.from({ length: 20 }, (_, turn) => {
      const message = { role: turn % 2 ? "assistant" : "user", content: prose(30) };
      return JSON.stringify({ uuid: `${n}-${turn}`, cwd: "/srv/app", timestamp: "2026-03-01T09:00:00Z", message });
    });
    writeFileSync(join(folder, `${n}.jsonl`), lines.join("\n"));
  }
}

function clawdi(...args: string[]): string {
  const env = { HOME: home.path, CLAWDI_HOME: home.path, OPENCLAW_STATE_DIR: join(home.path, "none") };
  const { success, stdout, stderr } = Bun.spawnSync([CLAWDI, ...args], { env });
  if (!success) throw new Error(stderr.toString());
  return stdout.toString().trim();
}

function timeCommand(...args: string[]): number {
  const start = performance.now();
  clawdi(...args);
  return performance.now() - start;
}

async function report(name: string, request: () => Promise<unknown>, samples = 200): Promise<void> {
  const times = new Float64Array(samples);
  for (const sample of times.keys()) {
    const start = performance.now();
    await request();
    times[sample] = performance.now() - start;
  }
  const percentile = (share: number): string | undefined => times.sort()[Math.ceil(share * samples) - 1]?.toFixed(1);
  console.log(`${name.padEnd(26)} median ${percentile(0.5)} ms, 99th percentile ${percentile(0.99)} ms`);
}
