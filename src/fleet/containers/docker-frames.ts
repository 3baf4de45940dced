import type { LogLine } from "./containers.ts";

const HEADER_BYTES = 8;
const STDERR = 2;

/** Docker joins a process's two outputs into frames: one byte for the stream, three unused, four for the length. */
export async function* framesOf(chunks: AsyncIterable<Uint8Array> | Uint8Array[]): AsyncGenerator<LogLine> {
  let waiting: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    waiting = Buffer.concat([waiting, chunk]);
    while (waiting.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + waiting.readUInt32BE(4);
      if (waiting.length < end) break;
      yield { stream: waiting[0] === STDERR ? "stderr" : "stdout", text: waiting.toString("utf8", HEADER_BYTES, end) };
      waiting = waiting.subarray(end);
    }
  }
}
