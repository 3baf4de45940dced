// A log is `name.jsonl`, after the full files `name.jsonl.1`, `name.jsonl.2`... of which the first is the oldest.
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { parseTime } from "#contracts/time";
import { type Line, LineFile } from "#files/line-file";
import { isMissing } from "#files/read";

const HEAD_BYTES = 256;
/** Version 1 history is stamped when a turn starts and written when it ends, so it is only nearly in order. */
const VERSION_1_DISORDER_MS = 3_600_000;

export interface StampedLine extends Line {
  file: LineFile;
  ts: string;
  /** Epoch milliseconds. */
  time: number;
}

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
    for (const { offset, bytes } of file.lines(time === undefined ? 0 : seek(file, time, "before")))
      yield { offset, bytes, file };
  }
}

/** The lines of a log from before `time`, newest first. A line's file is open until the next line is asked for. */
export function* linesBefore(path: string, time = Number.POSITIVE_INFINITY): Generator<StampedLine> {
  for (const file of segmentsNewestFirst(path)) {
    for (const { offset, bytes } of file.linesBefore(Number.isFinite(time) ? seek(file, time, "after") : file.size)) {
      const stamp = stampOf(bytes);
      if (stamp.time < time) yield { offset, bytes, file, ...stamp };
    }
  }
}

function* segmentsNewestFirst(path: string): Generator<LineFile> {
  using newest = LineFile.open(path);
  if (newest) yield newest;
  for (const number of segmentNumbers(path).reverse()) {
    using segment = LineFile.open(`${path}.${number}`);
    if (segment && segment.inode !== newest?.inode) yield segment;
  }
}

/** The start of a line that is a little before, or a little after, all those of about `time`. */
function seek(file: LineFile, time: number, side: "before" | "after"): number {
  let [early, late] = [0, file.size];
  while (late - early > HEAD_BYTES * 64) {
    const middle = Math.floor((early + late) / 2);
    const head = file.read(file.startOfLine(middle), HEAD_BYTES);
    const disorder = head.includes('"prev":') ? 0 : VERSION_1_DISORDER_MS;
    const stamp = stampOf(head).time;
    // A torn line has no time, and must not make the search pass over whole ones.
    const isEarly = side === "before" ? stamp + disorder < time : !(stamp - disorder >= time);
    if (isEarly) early = middle;
    else late = middle;
  }
  if (side === "before") return file.startOfLine(early);
  return late === file.size ? late : file.startOfLine(late);
}

/** Read from the head of a line, with no parsing. The time is NaN if there is none. */
function stampOf(line: Buffer): Pick<StampedLine, "ts" | "time"> {
  const ts = /"ts": ?"([^"]+)"/.exec(line.toString("latin1", 0, HEAD_BYTES))?.[1] ?? "";
  return { ts, time: parseTime(ts) ?? Number.NaN };
}
