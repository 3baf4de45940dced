// How long `claw` takes beside the least that the same job could take.
// Usage: bun scripts/bench/cli.ts [IMAGE] [AGENTS]   IMAGE is any local image with `sleep`; without one, `up` is left out.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import { formatTable } from "#text/table";
import { median } from "./support/measure.ts";
import { binary } from "./support/places.ts";

const [image, agents = "3"] = process.argv.slice(2);
const claw = binary("claw");
const folder = mkdtempSync(join(tmpdir(), "claw-bench-"));

try {
  const rows = [await help(), ...(image ? [await unchangedUp(image)] : [])];
  console.log(formatTable(["COMMAND", "MEDIAN_MS", "BASELINE", "MEDIAN_MS", "RATIO"], rows));
} finally {
  rmSync(folder, { recursive: true, force: true });
}

async function help(): Promise<string[]> {
  writeFileSync(join(folder, "empty.ts"), "");
  const flags = ["--compile", "--aot", "--trim", "--disallow-code-generation-from-strings=strict"];
  await $`${process.execPath} build ${flags} empty.ts --outfile empty`.cwd(folder).quiet();
  return compare(["claw --help", claw, "--help"], ["an empty program", join(folder, "empty")], 100);
}

async function unchangedUp(base: string): Promise<string[]> {
  const block = { count: Number(agents), "cllama-env": { OPENAI_API_KEY: "never-used" }, surfaces: ["service://desk"] };
  const idle = { command: ["sleep", "3600"], stop_signal: "SIGKILL" };
  const services = {
    bot: { ...idle, build: ".", image: "claw-bench", "x-claw": block },
    desk: { ...idle, image: base },
  };
  const directives = "CLAW_TYPE generic\nAGENT AGENTS.md\nMODEL primary openai/gpt-4o\nCLLAMA passthrough\n";
  writeFileSync(join(folder, "claw-pod.yml"), JSON.stringify({ services }));
  writeFileSync(join(folder, "Clawfile"), `FROM ${base}\n${directives}`);
  writeFileSync(join(folder, "AGENTS.md"), "Be quick.\n");
  try {
    await $`${claw} up --fix -d`.cwd(folder).quiet();
    const bare = ["docker", "compose", "-f", "compose.generated.yml", "up", "-d"];
    return compare([`claw up -d, ${agents} agents`, claw, "up", "-d"], ["docker compose up -d", ...bare], 11);
  } finally {
    await $`${claw} down; docker rmi claw-bench`.cwd(folder).quiet().nothrow();
  }
}

/** Each contender is a title and then a command. They take turns, so that both meet the same machine. */
function compare(
  [title = "", ...command]: string[],
  [baseTitle = "", ...baseline]: string[],
  rounds: number,
): string[] {
  const pairs = Array.from({ length: rounds }, () => ({ ours: time(command), theirs: time(baseline) }));
  const ours = median(pairs.map((pair) => pair.ours));
  const theirs = median(pairs.map((pair) => pair.theirs));
  return [title, ours.toFixed(1), baseTitle, theirs.toFixed(1), (ours / theirs).toFixed(2)];
}

function time(command: string[]): number {
  const start = performance.now();
  const { success, stderr } = Bun.spawnSync(command, { cwd: folder });
  if (!success) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  return performance.now() - start;
}
