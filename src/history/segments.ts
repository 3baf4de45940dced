// A log is `name.jsonl`, after the full files `name.jsonl.1`, `name.jsonl.2`... of which the first is the oldest.
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { parseTime } from "#contracts/duration";
import { type Line, LineFile } from "#files/line-file";
import { isMissing } from "#files/read";

const HEAD_BYTES = 256;
/** Version 1 history is stamped when a turn starts and written when it ends, so it is only nearly in order. */
const VERSION_1_DISORDER_MS = 3_600_000;

export function segmentNumbers(path: string): number[] {
  const prefix = `${basename(path)}.`;
  try {
    return readdirSync(dirname(path))
      .filter((name) => name.startsWith(prefix) && /^\d+$/.test(name.slice(prefix.length)))
      .map((name) => Number(name.slice(prefix.length)))
      .sort((a, b) => a - b);
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}

/** Every file of a log, oldest first. Each is open until the next is asked for. */
export function* segmentsOf(path: string): Generator<LineFile> {
  // Opened before the listing: if it is renamed in between, it is still read, and only once.
  using newest = LineFile.open(path);
  for (const number of segmentNumbers(path)) {
    using segment = LineFile.open(`${path}.${number}`);
    if (segment && segment.inode === newest?.inode) break;
    if (segment) yield segment;
  }
  if (newest) yield newest;
}

/** The lines of a log from about `time` on, found without reading what is older. A few may be earlier. */
export function* linesFrom(path: string, time: number | undefined): Generator<Line & { file: LineFile }> {
  for (const file of segmentsOf(path)) {
    for (const { offset, bytes } of file.lines(time === undefined ? 0 : seek(file, time)))
      yield { offset, bytes, file };
  }
}

function seek(file: LineFile, time: number): number {
  let early = 0;
  for (let late = file.size; late - early > HEAD_BYTES * 64; ) {
    const middle = Math.floor((early + late) / 2);
    const head = file.read(file.startOfLine(middle), HEAD_BYTES).toString("latin1");
    const stamp = parseTime(/"ts": ?"([^"]+)"/.exec(head)?.[1] ?? "") ?? Number.POSITIVE_INFINITY;
    const disorder = head.includes('"prev":') ? 0 : VERSION_1_DISORDER_MS;
    if (stamp + disorder < time) early = middle;
    else late = middle;
  }
  return file.startOfLine(early);
}
