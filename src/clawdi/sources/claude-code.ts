import { basename, join } from "node:path";
import { dig, textOf } from "#json/values";
import { textIn } from "../messages/text.ts";
import type { Message, Transcript } from "../sessions/session.ts";
import { filesIn, message, recordsIn, type Source, sourceAt, total, transcript } from "./source.ts";

/** A shorter file is a session that was opened and left. */
const LEAST_LINES = 3;

export function claudeCodeSources(home: string): Source[] {
  const files = filesIn(join(home, "projects"), "*/*.jsonl");
  return files.map((path) => sourceAt(path, read));
}

function read(path: string): Transcript[] {
  const messages: Message[] = [];
  const lineIds: string[] = [];
  // A reply takes a line for each of its blocks, and each line repeats its usage.
  const usages = new Map<unknown, unknown>();
  let folder = "";
  let lines = 0;
  for (const { uuid, cwd, timestamp, isMeta, message: said } of recordsIn(path)) {
    lines++;
    folder ||= textOf(cwd);
    if (typeof uuid === "string") lineIds.push(uuid);
    usages.set(dig(said, "id") ?? lines, dig(said, "usage"));
    if (!isMeta)
      messages.push(...message(dig(said, "role"), textIn(dig(said, "content")), timestamp, dig(said, "model")));
  }
  if (lines < LEAST_LINES) return [];
  const sumOf = (field: string): number =>
    usages.values().reduce<number>((sum, usage) => total(sum, dig(usage, field)), 0);
  return transcript({
    local_id: basename(path, ".jsonl"),
    project_path: folder,
    input_tokens: sumOf("input_tokens"),
    output_tokens: sumOf("output_tokens"),
    cache_read_tokens: sumOf("cache_read_input_tokens"),
    line_ids: lineIds,
    messages,
  });
}
