import { basename, join } from "node:path";
import { dig, textOf } from "#json/values";
import { textIn } from "../messages/text.ts";
import type { Message, Transcript } from "../sessions/session.ts";
import { filesIn, message, recordsIn, type Source, sourceAt, total, transcript } from "./source.ts";

export function codexSources(home: string): Source[] {
  const files = ["sessions", "archived_sessions"].flatMap((folder) => filesIn(join(home, folder), "**/*.jsonl"));
  return files.map((path) => sourceAt(path, read));
}

function read(path: string): Transcript[] {
  const messages: Message[] = [];
  let about: unknown;
  let model: unknown;
  let usage: unknown;
  for (const { type, timestamp, payload } of recordsIn(path)) {
    if (type === "session_meta") about ??= payload;
    if (type === "turn_context") model = dig(payload, "model") ?? model;
    if (type === "event_msg") usage = dig(payload, "info", "total_token_usage") ?? usage;
    if (type === "response_item" && dig(payload, "type") === "message") {
      messages.push(...message(dig(payload, "role"), textIn(dig(payload, "content")), timestamp, model));
    }
  }
  return transcript({
    local_id: textOf(dig(about, "id")) || basename(path, ".jsonl"),
    project_path: textOf(dig(about, "cwd")),
    model: textOf(model),
    input_tokens: total(dig(usage, "input_tokens")),
    output_tokens: total(dig(usage, "output_tokens")),
    cache_read_tokens: total(dig(usage, "cached_input_tokens")),
    messages,
  });
}
