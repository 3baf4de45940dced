import { formatTable } from "#text/table";
import { median } from "./support/measure.ts";
import { binary, scratchFolder } from "./support/places.ts";
import { writePod } from "./support/pod.ts";

const SIZES = [1, 50, 500, 5000];
const RUNS = 5;
// Each handle is announced to every service, so such a pod's plan grows with the square of its size.
const MOST_WITH_HANDLES = 500;
const claw = binary("claw");

function medianMs(agents: number, withHandles: boolean): number {
  using scratch = scratchFolder();
  const folder = scratch.path;
  writePod(folder, agents, withHandles);
  const times = Array.from({ length: RUNS }, () => {
    const started = performance.now();
    // With no `docker` to find, only the compiler is timed.
    const { success, stdout } = Bun.spawnSync([claw, "check"], { cwd: folder, env: { PATH: folder } });
    if (!success) throw new Error(stdout.toString());
    return performance.now() - started;
  });
  return median(times);
}

const rows = SIZES.map((agents) => [
  String(agents),
  medianMs(agents, false).toFixed(0),
  agents <= MOST_WITH_HANDLES ? medianMs(agents, true).toFixed(0) : "",
]);
console.log(formatTable(["AGENTS", "MS", "MS WITH HANDLES"], rows));
