// A turn that a pod has forgotten is left out of its session at the next import, and must then be in no file.
import { unlearnUnusedWords } from "../memory/memories.ts";
import type { Agent } from "../projects/agents.ts";
import type { Store } from "../store/store.ts";
import type { Message, Transcript } from "./session.ts";

/** The texts that the stored session has, and this newer copy of it lacks. */
export function droppedFrom(store: Store, agent: Agent, { local_id, messages }: Transcript): string[] {
  const sql = "SELECT messages FROM sessions JOIN transcripts ON session = number WHERE agent_id = ? AND local_id = ?";
  const stored: Message[] = JSON.parse(store.value<string>(sql, agent.id, local_id) ?? "[]");
  const kept = new Set(messages.map(({ text }) => text));
  return stored.map(({ text }) => text).filter((text) => !kept.has(text));
}

export function eraseTraces(store: Store, texts: string[]): void {
  store.erase(() => {
    // This index only marks a row as deleted, and keeps its words until it is rewritten.
    store.run("INSERT INTO session_index (session_index) VALUES ('optimize')");
    unlearnUnusedWords(store, texts.join("\n"));
  });
}
