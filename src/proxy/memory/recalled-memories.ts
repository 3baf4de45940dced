import { type Memory, RECALL_LIMITS } from "#contracts/memory";
import { type JsonObject, objectsIn, parseObject, textOf } from "#json/values";
import { cutToBytes } from "#text/cut";
import { redact } from "#text/redact";
import { quoteMarkers } from "../context/quote-markers.ts";

/** The runner has the transcript already, and a service that hands it back would make it grow without end. */
const TRANSCRIPTS = /^(raw_transcript|session_tail|transcript_tail)$/i;
const MAX_LABEL_BYTES = 200;
const utf8 = new TextDecoder();

export interface Recalled {
  kept: Memory[];
  /** Of the kept text. */
  bytes: number;
  removed: number;
}

/** Throws if the reply is too long or is not JSON. One odd memory costs only itself. */
export function readMemories(reply: Buffer): Recalled {
  if (reply.length > RECALL_LIMITS.replyBytes) throw new Error(`the reply is over ${RECALL_LIMITS.replyBytes} bytes`);
  const answer = parseObject(utf8.decode(reply).trim() || "{}");
  if (!answer) throw new Error("the reply is not a JSON object");
  const offered = objectsIn(answer.memories).map(memoryIn);

  const kept: Memory[] = [];
  let bytes = 0;
  for (const memory of offered.filter(isWanted).slice(0, RECALL_LIMITS.memories)) {
    const text = cutToBytes(memory.text, RECALL_LIMITS.textBytes - bytes);
    if (text) kept.push({ ...memory, text });
    bytes += Buffer.byteLength(text);
  }
  return { kept, bytes, removed: offered.length - kept.length };
}

export function memoryText(service: string, memories: Memory[]): string {
  const body = memories.map((memory) => labelOf(memory) + memory.text).join("\n\n");
  return `--- BEGIN MEMORY (from ${service}) ---\n${quoteMarkers(redact(body))}\n--- END MEMORY ---`;
}

function memoryIn({ text, score, kind, source, ts }: JsonObject): Memory {
  const word = (value: unknown): string => cutToBytes(textOf(value), MAX_LABEL_BYTES).replace(/\s+/g, " ").trim();
  return {
    text: textOf(text).trim(),
    score: typeof score === "number" ? score : undefined,
    kind: word(kind),
    source: word(source),
    ts: word(ts),
  };
}

function isWanted({ text, kind = "", source = "" }: Memory): boolean {
  return text !== "" && !TRANSCRIPTS.test(kind) && !TRANSCRIPTS.test(source);
}

/** `[kind=fact, source=chat, ts=2026-01-01T00:00:00Z, score=0.90]`, on a line of its own. */
function labelOf({ kind, source, ts, score }: Memory): string {
  const known = Object.entries({ kind, source, ts, score: score?.toFixed(2) }).filter(([, value]) => value);
  return known.length > 0 ? `[${known.map(([name, value]) => `${name}=${value}`).join(", ")}]\n` : "";
}
