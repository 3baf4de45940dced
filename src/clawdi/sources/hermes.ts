import { Database } from "bun:sqlite";
import { type JsonObject, parseObject, textOf } from "#json/values";
import type { Transcript } from "../sessions/session.ts";
import { databaseAt, filesIn, isoTime, message, type Source, total, transcript } from "./source.ts";

const PLACEHOLDER_TITLE = /^New Chat( #.*)?$/;

export function hermesSources(home: string): Source[] {
  return filesIn(home, "state.db").map((path) => databaseAt(path, read));
}

function read(path: string): Transcript[] {
  using database = new Database(path, { readonly: true });
  const sessions = database.query<JsonObject, []>("SELECT * FROM sessions").all();
  const said = database.query<JsonObject, []>(
    "SELECT session_id, role, content, timestamp FROM messages WHERE role != 'tool' ORDER BY timestamp, rowid",
  );
  const bySession = Map.groupBy(said.iterate(), ({ session_id }) => session_id);
  return sessions.flatMap((session) => {
    const model = modelIn(textOf(session.model));
    const rows = bySession.get(session.id) ?? [];
    return transcript({
      local_id: String(session.id),
      summary: textOf(session.title).replace(PLACEHOLDER_TITLE, ""),
      model,
      started_at: timeOf(session.started_at),
      ended_at: timeOf(session.ended_at),
      input_tokens: total(session.input_tokens),
      output_tokens: total(session.output_tokens),
      cache_read_tokens: total(session.cache_read_tokens),
      messages: rows.flatMap(({ role, content, timestamp }) =>
        message(role, textOf(content).trim(), timeOf(timestamp), model),
      ),
    });
  });
}

function modelIn(text: string): string {
  const settings = parseObject(text);
  return settings ? textOf(settings.default ?? settings.model) : text;
}

function timeOf(seconds: unknown): string | undefined {
  return typeof seconds === "number" ? isoTime(seconds * 1000) : undefined;
}
