import Type from "typebox";
import { Fields, Text } from "#contracts/clawdi";
import { cutToCharacters } from "#text/cut";
import { redact } from "#text/redact";
import { type Context, operation } from "../operation.ts";
import { AGENT_TYPES, type Agent, type AgentType, enrol } from "../projects/agents.ts";
import { Refusal } from "../refusal.ts";
import { termsOf } from "../search/terms.ts";
import { learnWords } from "../search/vocabulary.ts";
import { now, type Store } from "../store/store.ts";
import { droppedFrom, eraseTraces } from "./forgotten-turns.ts";
import { Transcript } from "./session.ts";

const SUMMARY_CHARACTERS = 200;
/** Fewer lines in common could be chance. */
const LEAST_RESUMED_LINES = 10;

/** How each of an agent's files stood when it was last imported. */
export const importStamps = operation({
  name: "session.stamps",
  scopes: ["sessions:write"],
  input: Fields({ agent: Text(300) }),
  run: ({ agent }, { store, caller }) =>
    store.all<{ source: string; stamp: string }>(
      "SELECT source, stamp FROM imports JOIN agents ON id = agent_id WHERE name = ? AND id = coalesce(?, id)",
      agent,
      caller.agentId,
    ),
});

export const importSessions = operation({
  name: "session.import",
  scopes: ["sessions:write"],
  input: Fields({
    agent: Text(300),
    type: Type.Enum([...AGENT_TYPES]),
    sessions: Type.Array(Transcript),
    stamps: Type.Array(Fields({ source: Text(5000), stamp: Text(5000) })),
  }),
  run({ sessions, stamps, ...named }, context) {
    const { store } = context;
    const forgotten = store.write(() => {
      const agent = importingAgent(context, named.agent, named.type);
      const words = new Set<string>();
      const clean = sessions.map(withoutSecrets);
      const dropped = agent.type === "pod" ? clean.flatMap((session) => droppedFrom(store, agent, session)) : [];
      for (const session of clean) save(store, agent, session, words);
      for (const { source, stamp } of stamps)
        store.run("REPLACE INTO imports VALUES (?, ?, ?)", agent.id, source, stamp);
      learnWords(store, [...words]);
      store.run("UPDATE agents SET active_at = ? WHERE id = ? AND type != 'pod'", now(), agent.id);
      return dropped;
    });
    if (forgotten.length > 0) eraseTraces(store, forgotten);
    return {};
  },
});

function importingAgent({ store, caller }: Context, name: string, type: AgentType): Agent {
  const agent = enrol(store, name, type);
  if (!caller.agentId || caller.agentId === agent.id) return agent;
  throw new Refusal("forbidden", `this key is not bound to ${name}`, "import only its own agent's, with --agent");
}

/** The summary is cut afterwards: half of a secret would no longer look like one. */
export function withoutSecrets(session: Transcript): Transcript {
  return {
    ...session,
    summary: cutToCharacters(redact(session.summary).replace(/\s+/g, " ").trim(), SUMMARY_CHARACTERS),
    messages: session.messages.map((message) => ({ ...message, text: redact(message.text) })),
  };
}

/** A session that is imported again keeps its id and its share link. Its terms are added to `words`. */
function save(store: Store, agent: Agent, transcript: Transcript, words: Set<string>): void {
  const { messages, line_ids, ...facts } = transcript;
  const relatives = relativesOf(store, agent, transcript);
  const lines = new Set(line_ids);
  if (relatives.some((other) => isResumedBy(lines, other.lines))) return;
  for (const other of relatives) if (!other.shared && isResumedBy(other.lines, lines)) remove(store, other.number);

  const sql = "SELECT number, id, shared, digest FROM sessions WHERE agent_id = ? AND local_id = ?";
  const earlier = store.one<{ number: number; id: string; shared: number; digest: string }>(
    sql,
    agent.id,
    facts.local_id,
  );
  // One file can hold many sessions, of which few have changed.
  const digest = Bun.SHA256.hash(JSON.stringify(transcript), "base64");
  if (earlier?.digest === digest) return;
  if (earlier) remove(store, earlier.number);
  if (messages.length === 0) return;

  const id = earlier?.id ?? crypto.randomUUID();
  const number = store.insert("sessions", {
    ...facts,
    id,
    digest,
    agent_id: agent.id,
    shared: earlier?.shared ?? 0,
    first_line_id: line_ids[0],
    message_count: messages.length,
  });
  store.insert("transcripts", {
    session: number,
    line_ids: JSON.stringify(line_ids),
    messages: JSON.stringify(messages),
  });

  const title = termsOf([facts.summary, facts.project_path, facts.local_id, id].join(" "));
  const body = messages.flatMap(({ text }) => termsOf(text));
  store.insert("session_index", { rowid: number, title: title.join(" "), body: body.join(" ") });
  for (const term of title.concat(body)) words.add(term);
}

/** Other sessions of the project that begin with the same line. */
function relativesOf(
  store: Store,
  agent: Agent,
  { line_ids, local_id, project_path }: Transcript,
): { number: number; shared: number; lines: Set<string> }[] {
  const rows = store.all<{ number: number; shared: number; line_ids: string }>(
    `SELECT number, shared, line_ids FROM sessions INDEXED BY sessions_by_first_line JOIN transcripts ON session = number
     WHERE first_line_id = ? AND agent_id = ? AND local_id != ? AND project_path IS ?`,
    line_ids[0],
    agent.id,
    local_id,
    project_path,
  );
  return rows.map((row) => ({ ...row, lines: new Set(JSON.parse(row.line_ids)) }));
}

function isResumedBy(earlier: Set<string>, later: Set<string>): boolean {
  return earlier.size >= LEAST_RESUMED_LINES && earlier.size < later.size && earlier.isSubsetOf(later);
}

function remove(store: Store, number: number): void {
  store.run("DELETE FROM sessions WHERE number = ?", number);
  store.run("DELETE FROM session_index WHERE rowid = ?", number);
}
