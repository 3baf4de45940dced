import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";

const descriptor = {
  version: 2,
  feeds: [{ name: "news", path: "/news", ttl: 60 }],
  tools: ["read", "write"].map((name) => ({
    name,
    description: name,
    inputSchema: { type: "object" },
    http: { method: "POST", path: `/${name}` },
  })),
  memory: { recall: { path: "/recall" }, retain: { path: "/retain" }, forget: { path: "/forget" } },
};

/** Agents with a contract each, a skill, a budget, tools, a feed, memory and a volume. Returns the pod file. */
export function writePod(folder: string, agents: number, withHandles = false): string {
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
  return join(folder, "claw-pod.yml");
}
