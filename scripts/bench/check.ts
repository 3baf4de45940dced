// How the time of `claw check` grows with a pod: bun scripts/bench/check.ts
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { formatTable } from "#text/table";

const SIZES = [1, 50, 500, 5000];
const RUNS = 5;
// Each handle is announced to every service, so such a pod's plan grows with the square of its size.
const MOST_WITH_HANDLES = 500;
const claw = join(import.meta.dir, "../../dist/claw");

const descriptor = {
  version: 2,
  feeds: [{ name: "news", path: "/news", ttl: 60 }],
  tools: ["read", "write"].map((name) => ({
    name,
    description: name,
    inputSchema: { type: "object" },
    http: { method: "POST", path: `/${name}` },
  })),
  memory: { recall: { path: "/recall" } },
};

/** Agents with a contract each, a skill, a budget, tools, a feed, memory and a volume. */
function writePod(folder: string, agents: number, withHandles: boolean): void {
  const services: Record<string, object> = { api: { image: "api", "x-claw": { "describe-file": "api.json" } } };
  for (let index = 0; index < agents; index++) {
    writeFileSync(join(folder, `contract-${index}.md`), `# Agent ${index}\n${"Do the work well.\n".repeat(100)}`);
    const block = {
      agent: `contract-${index}.md`,
      budget: { "limit-usd": 1 + index, window: "24h" },
      tools: [{ service: "api", allow: ["read"] }],
      feeds: ["news"],
      memory: { service: "api" },
      surfaces: ["volume://shared read-write"],
      handles: withHandles ? { slack: `U${index}` } : undefined,
    };
    services[`agent-${index}`] = { build: ".", environment: { NAME: `agent-${index}` }, "x-claw": block };
  }
  const defaults = {
    "cllama-defaults": { proxy: "passthrough", env: { OPENAI_API_KEY: "sk-not-a-real-key" } },
    "skills-defaults": ["skill.md"],
  };
  writeFileSync(join(folder, "claw-pod.yml"), stringify({ "x-claw": defaults, services }));
  writeFileSync(join(folder, "Clawfile"), "FROM scratch\nCLAW_TYPE generic\nMODEL primary openai/gpt-4o\n");
  writeFileSync(join(folder, "skill.md"), "# A skill\n");
  writeFileSync(join(folder, "api.json"), JSON.stringify(descriptor));
}

function medianMs(agents: number, withHandles: boolean): number {
  const folder = mkdtempSync(join(tmpdir(), "claw-bench-"));
  try {
    writePod(folder, agents, withHandles);
    const times = Array.from({ length: RUNS }, () => {
      const started = performance.now();
      // With no `docker` to find, only the compiler is timed.
      const { success, stdout } = Bun.spawnSync([claw, "check"], { cwd: folder, env: { PATH: folder } });
      if (!success) throw new Error(stdout.toString());
      return performance.now() - started;
    });
    return times.sort((one, other) => one - other)[RUNS >> 1] ?? 0;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const rows = SIZES.map((agents) => [
  String(agents),
  medianMs(agents, false).toFixed(0),
  agents <= MOST_WITH_HANDLES ? medianMs(agents, true).toFixed(0) : "",
]);
console.log(formatTable(["AGENTS", "MS", "MS WITH HANDLES"], rows));
