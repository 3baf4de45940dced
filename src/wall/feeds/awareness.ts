import { WALL_DEFAULTS } from "#contracts/wall";
import { type JsonObject, objectOf, textOf } from "#json/values";
import type { Digest } from "../memory/channel-memory.ts";
import type { Arguments } from "../requests/arguments.ts";
import type { Caller } from "../requests/caller.ts";
import type { Wall } from "../wall.ts";
import { durationText, type Fields, oneLine, words } from "./text.ts";
import {
  countFields,
  coverageFields,
  feedText,
  lastThatFit,
  omissionNote,
  readWindow,
  tailOf,
  type Window,
  withinFeedSize,
} from "./window.ts";

/** The most raw messages that are shown beside a digest. */
const RAW_RECENT = 10;

/** `channel-awareness`: a window without a cursor, and where there is channel memory, its digest of that window. */
export async function awarenessFeed(wall: Wall, caller: Caller, args: Arguments): Promise<string> {
  const window = readWindow(wall, caller, args, WALL_DEFAULTS.awarenessLimit);
  const kind = args.choice("context_kind", ["raw_window", "raw_window+digest"]) ?? "raw_window";
  const digest = kind === "raw_window" ? undefined : await fetchDigest(wall, window);
  return withinFeedSize(window, (fitted) => awarenessText(fitted, kind, digest));
}

function awarenessText(window: Window, kind: string, digest: Digest | undefined): string {
  const tail = tailOf(digest?.blocks.length ? { ...window, limit: Math.min(window.limit, RAW_RECENT) } : window);
  const blocks = lastThatFit(digest?.blocks.map(blockLine) ?? [], window.maxChars - tail.lines.join("\n").length);

  const header = words({
    kind,
    ...countFields(window, tail),
    retained: `${tail.available}/since-${durationText(window.sinceMs)}`,
    digest: digest?.status ?? (kind === "raw_window" ? "none" : "unavailable"),
    raw_bytes: bytesIn(tail.lines),
    digest_bytes: bytesIn(blocks),
    ...(digest && digestFields(digest, blocks)),
    cap: tail.cap,
    ...coverageFields(window, tail),
  });
  const body = blocks.length > 0 ? ["[digest]", ...blocks, "", "[raw recent]", ...tail.lines] : tail.lines;
  return feedText([`[channel-awareness] ${header}`, ...omissionNote(tail)], body);
}

/** Undefined if there is none to be had: the raw messages still serve. */
async function fetchDigest({ memory }: Wall, { channels, sinceMs }: Window): Promise<Digest | undefined> {
  if (!memory.can("digest")) return undefined;
  const ids = channels.map(({ id }) => id);
  const digest = await memory.digest(ids, durationText(sinceMs)).catch(() => undefined);
  return digest?.status === "unavailable" ? undefined : digest;
}

function digestFields(digest: Digest, shown: string[]): Fields {
  return {
    digest_blocks: shown.length,
    digest_source_messages: digest.sourceMessages,
    coverage_gaps: digest.gaps,
    deterministic_only: digest.isDeterministic,
    digest_generated_at: digest.generatedAt,
  };
}

function blockLine(block: JsonObject): string {
  const { from, to } = objectOf(block.source_window);
  const provenance = words({
    kind: textOf(block.kind),
    source_channel: textOf(block.source_channel),
    source_messages: [block.source_messages].flat().join(","),
    window: from && to ? `${textOf(from)}..${textOf(to)}` : undefined,
    sparse: block.sparse === true,
    score: Number(block.score) || 0,
    processor: textOf(block.processor),
  });
  return `[digest ${provenance}] ${oneLine(textOf(block.text))}`;
}

function bytesIn(lines: string[]): number {
  return lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);
}
