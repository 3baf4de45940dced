import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { HISTORY_FILE } from "#contracts/history";
import { type JsonObject, parseObject } from "#contracts/json";
import { POD_FOLDERS } from "#contracts/paths";
import { UserError } from "#diagnostics/user-error";
import { readHistory } from "#history/history-reader";
import { exchangeIn, messagesOf, userTexts } from "../pod/exchange.ts";
import type { Transcript } from "../sessions/session.ts";
import { message, recordsIn, type Source, stampOf, total, transcript } from "./source.ts";

type Draft = Pick<Transcript, "local_id" | "messages" | "input_tokens" | "output_tokens" | "cache_read_tokens">;

/** The history of each agent of the pod in `folder`. */
export function podSources(folder: string): { agent: string; source: Source }[] {
  const root = join(folder, POD_FOLDERS.history);
  if (!existsSync(root)) throw new UserError(`there is no ${root}`, "give the folder of a pod that has run");
  const agents = readdirSync(root).filter((agent) => existsSync(join(root, agent, HISTORY_FILE)));
  return agents.map((agent) => {
    const history = join(root, agent);
    const tombstones = join(folder, POD_FOLDERS.tombstones, agent, "tombstones.jsonl");
    const stamp = stampOf(join(history, HISTORY_FILE), tombstones);
    return { agent, source: { name: history, stamp, read: () => read(history, tombstones, folder) } };
  });
}

/** Turns that open with the same words are one session, until one comes that has no past. */
function read(history: string, tombstones: string, project_path: string): Transcript[] {
  const forgotten = new Set(recordsIn(tombstones).map(({ entry_id }) => entry_id));
  const drafts: Draft[] = [];
  const byOpening = new Map<string | undefined, Draft>();
  for (const turn of readHistory(history)) {
    const entry = parseObject(turn.entry());
    if (!entry || entry.status === "error") continue;
    const messages = messagesOf(entry.request_original);
    const [opening] = userTexts(messages);
    let draft = hasPast(messages) ? byOpening.get(opening) : undefined;
    if (!draft) {
      draft = { local_id: turn.id, messages: [], input_tokens: 0, output_tokens: 0, cache_read_tokens: 0 };
      drafts.push(draft);
      byOpening.set(opening, draft);
    }
    if (forgotten.has(turn.id)) continue;
    const { usage, effective_model } = turn.facts;
    draft.messages.push(
      ...exchangeIn(entry).flatMap(({ role, text }) => message(role, text, turn.time, effective_model)),
    );
    draft.input_tokens += total(usage?.prompt_tokens);
    draft.output_tokens += total(usage?.completion_tokens);
    draft.cache_read_tokens += total(usage?.cached_tokens);
  }
  // One that is now empty is sent all the same, to remove what was imported of it before it was forgotten.
  const emptied = (draft: Draft): Transcript => ({ ...draft, project_path, summary: "", line_ids: [] });
  return drafts.map((draft) => transcript({ ...draft, project_path })[0] ?? emptied(draft));
}

function hasPast(messages: JsonObject[]): boolean {
  return messages.some(({ role, type }) => role === "assistant" || type === "function_call");
}
