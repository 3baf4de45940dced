// How late scheduled turns start, and what claw-api uses while it waits, in a real pod on a local Linux engine.
//   bun scripts/bench/scheduler.ts IMAGE AGENTS ENTRIES DUE
// IMAGE is any local image with `sh` and GNU `date`. DUE of the ENTRIES share one slot; the rest have one each.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { $ } from "bun";
import { stringify } from "yaml";
import { formatTable } from "#text/table";
import { kilobytesOf, median } from "./support/measure.ts";
import { binary } from "./support/places.ts";

const [image = "debian:bookworm-slim", ...sizes] = process.argv.slice(2);
const [agentCount = 10, entries = 5000, due = agentCount] = sizes.map(Number);
const MINUTE_MS = 60_000;
const SETTLE_MS = 5000;
const IDLE_MS = 10_000;

const claw = binary("claw");
const folder = mkdtempSync(join(tmpdir(), "claw-bench-"));
const agents = Array.from({ length: agentCount }, (_, index) => `agent-${index}`);
const containerOf = (service: string): string => `${basename(folder).toLowerCase()}-${service}-1`;
const stampInto = (file: string): string[] => ["sh", "-c", `date +%s%3N >> /claw/memory/${file}`];

function writePod(): void {
  const farMonth = ((new Date().getMonth() + 6) % 12) + 1;
  const ownSlot = (index: number): string =>
    `${index % 60} ${Math.floor(index / 60) % 24} ${(Math.floor(index / 1440) % 28) + 1} ${farMonth} *`;
  const all = Array.from({ length: entries }, (_, index) => ({
    schedule: index < due ? "* * * * *" : ownSlot(index),
    message: `Write report number ${index}, and post it.`,
  }));
  const services = agents.map((name, turn) => [
    name,
    {
      image: "claw-bench/scheduled",
      stop_signal: "SIGKILL",
      environment: { TZ: ["America/New_York", "Europe/Berlin", "Asia/Tokyo"][turn % 3] },
      "x-claw": { agent: "AGENTS.md", invoke: all.filter((_, index) => index % agentCount === turn) },
    },
  ]);
  const wake = `CONFIGURE generic config set wake.command ${JSON.stringify(stampInto("woken"))}`;
  writeFileSync(join(folder, "claw-pod.yml"), stringify({ services: Object.fromEntries(services) }));
  writeFileSync(join(folder, "Clawfile"), `FROM ${image}\nCMD ["sleep", "infinity"]\nCLAW_TYPE generic\n${wake}\n`);
  writeFileSync(join(folder, "AGENTS.md"), "# Contract\n");
}

/** The median and the largest delay, over the agents, from `start` to the first stamp after it. */
async function delaysSince(start: number, file: string): Promise<string> {
  const delays: number[] = [];
  for (const agent of agents) {
    const stamps = await $`docker exec ${containerOf(agent)} cat /claw/memory/${file}`.text();
    delays.push(Number(stamps.split("\n").find((stamp) => Number(stamp) >= start)) - start);
  }
  return `median ${median(delays)} ms, latest ${Math.max(...delays)} ms`;
}

function usageOf(pid: string): { cpuMs: number; memory: string } {
  const [userTicks, systemTicks] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13);
  const megabytes = (field: "VmRSS" | "RssAnon"): string => (kilobytesOf(pid, field) * 0.001024).toFixed(1);
  const memory = `${megabytes("VmRSS")} MB resident, ${megabytes("RssAnon")} MB of it not the program's file`;
  return { cpuMs: (Number(userTicks) + Number(systemTicks)) * 10, memory };
}

async function timeOf(...args: string[]): Promise<string> {
  const start = performance.now();
  await $`${claw} ${args}`.cwd(folder).quiet();
  return `${Math.round(performance.now() - start)} ms`;
}

async function measure(): Promise<string[][]> {
  const pid = (await $`docker inspect --format {{.State.Pid}} ${containerOf("claw-api")}`.text()).trim();
  const bareStart = Date.now();
  await Promise.all(agents.map((agent) => $`docker exec ${containerOf(agent)} ${stampInto("bare")}`));

  const slot = Math.ceil(Date.now() / MINUTE_MS) * MINUTE_MS;
  await Bun.sleep(new Date(slot + SETTLE_MS));
  const before = usageOf(pid);
  await Bun.sleep(IDLE_MS);
  const after = usageOf(pid);
  return [
    ["First wake of each agent", await delaysSince(slot, "woken")],
    ["As many `docker exec` at once", await delaysSince(bareStart, "bare")],
    [`CPU in the ${IDLE_MS / 1000} s that follow`, `${after.cpuMs - before.cpuMs} ms`],
    ["Memory after them", after.memory],
    ["`claw api schedule list`", await timeOf("api", "schedule", "list")],
    ["`claw invoke`", await timeOf("invoke", "agent-0", "Hello")],
  ];
}

try {
  writePod();
  await $`${claw} build -t claw-bench/scheduled .`.cwd(folder).quiet();
  await $`${claw} up --fix -d`.cwd(folder).quiet();
  console.log(formatTable([`${agentCount} agents`, `${entries} entries, ${due} due at once`], await measure()));
} finally {
  await $`${claw} down`.cwd(folder).quiet().nothrow();
  rmSync(folder, { recursive: true, force: true });
}
