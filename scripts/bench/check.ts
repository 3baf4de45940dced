// How the time of `claw check` grows with a pod: bun scripts/bench/check.ts
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatTable } from "#text/table";
import { writePod } from "./support/pod.ts";

const SIZES = [1, 50, 500, 5000];
const RUNS = 5;
// Each handle is announced to every service, so such a pod's plan grows with the square of its size.
const MOST_WITH_HANDLES = 500;
const claw = join(import.meta.dir, "../../dist/claw");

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
