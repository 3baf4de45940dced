// Compares the relay for sealed agents with nginx's stream relay. Linux only; docs/benchmarks.md gives the method.
//
//   bun scripts/bench/relay.ts [seconds per figure]
import { join } from "node:path";
import { formatTable } from "#text/table";
import { connectOver, download, modelCall, roundTrips } from "./relay/load.ts";
import { enterOwnNetwork } from "./relay/network.ts";
import { type Peer, startCllama, startNginx } from "./relay/peers.ts";
import { medianMicroseconds } from "./support/measure.ts";

const milliseconds = Number(process.argv[2] ?? 2) * 1000;

const WORKLOADS: Record<string, () => Promise<number>> = {
  "one download, MB": () => download(1, milliseconds),
  "32 downloads, MB": () => download(32, milliseconds),
  "200-byte round trips": () => roundTrips(32, milliseconds),
  "new connections": () => connectOver(8, milliseconds),
};

await enterOwnNetwork();
await using sites = Bun.spawn([process.execPath, join(import.meta.dir, "relay/sites.ts")], { stdout: "pipe" });
await sites.stdout.getReader().read();

const rows: string[][] = [];
for (const [name, workload] of Object.entries(WORKLOADS)) {
  const [ours, theirs] = [await rates(startCllama, workload), await rates(startNginx, workload)];
  const compared = (key: keyof typeof ours): string[] => [
    `${ours[key].toFixed(0)} / ${theirs[key].toFixed(0)}`,
    (ours[key] / theirs[key]).toFixed(2),
  ];
  rows.push([name, ...compared("perSecond"), ...compared("perCpuSecond"), ours.peakMB.toFixed(0)]);
}
console.log(formatTable(["CLLAMA / NGINX", "PER_SECOND", "RATIO", "PER_CPU_SECOND", "RATIO", "PEAK_MB"], rows));
await timeModelCalls();

async function rates(
  start: () => Promise<Peer>,
  workload: () => Promise<number>,
): Promise<Record<"perSecond" | "perCpuSecond" | "peakMB", number>> {
  await using peer = await start();
  const cpuBefore = peer.cpuSeconds();
  const done = await workload();
  const perCpuSecond = done / (peer.cpuSeconds() - cpuBefore);
  return { perSecond: (done * 1000) / milliseconds, perCpuSecond, peakMB: peer.peakMB() };
}

async function timeModelCalls(): Promise<void> {
  await using _ = await startCllama();
  const alone = await medianMicroseconds(300, modelCall);
  // Another process, so that the calls wait for the proxy and not for this one.
  await using _downloader = Bun.spawn([process.execPath, join(import.meta.dir, "relay/download.ts")]);
  await Bun.sleep(500);
  const beside = await medianMicroseconds(300, modelCall);
  console.log(`\nA model call: ${alone.toFixed(0)} µs alone, ${beside.toFixed(0)} µs beside a download at full speed`);
}
