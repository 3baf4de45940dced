// Times `claw audit verify` beside `sha256sum` of the same files: bun scripts/bench/verify.ts [MEGABYTES]
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { POD_FOLDERS } from "#contracts/folders";
import { HISTORY_FILE, HISTORY_ID_PREFIX } from "#contracts/history";
import { ChainedLog } from "#history/chained-log";
import { formatTable } from "#text/table";
import { binary } from "./support/places.ts";

const LINE_BYTES = [400, 8000];
const totalBytes = Number(process.argv[2] ?? 1000) * 1e6;

const rows = LINE_BYTES.map((lineBytes) => {
  const pod = mkdtempSync(join(tmpdir(), "claw-verify-"));
  const folder = join(pod, POD_FOLDERS.history, "bot");
  try {
    writeLog(join(folder, HISTORY_FILE), lineBytes);
    const ours = secondsFor([binary("claw"), "audit", "verify"], pod);
    const plain = secondsFor(["sha256sum", ...readdirSync(folder)], folder);
    return [String(lineBytes), ...[ours, plain, ours / plain].map((figure) => figure.toFixed(2))];
  } finally {
    rmSync(pod, { recursive: true });
  }
});
console.log(formatTable(["LINE_BYTES", "VERIFY_S", "SHA256SUM_S", "RATIO"], rows));

function writeLog(path: string, lineBytes: number): void {
  const log = new ChainedLog(path, HISTORY_ID_PREFIX, { segmentBytes: 256 * 1024 * 1024 });
  for (let written = 0; written < totalBytes; written += lineBytes) {
    log.prepare();
    const start = `{"version":2,"prev":"${log.head}","offset":${log.offset},"text":"`;
    const line = `${start.padEnd(lineBytes - 81, "x")}"`;
    log.write(line + log.seal(line));
  }
}

function secondsFor(command: string[], cwd: string): number {
  const startedAt = performance.now();
  const { success, stdout } = Bun.spawnSync(command, { cwd });
  if (!success) throw new Error(`${command[0]} failed: ${stdout}`);
  return (performance.now() - startedAt) / 1000;
}
