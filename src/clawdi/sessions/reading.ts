import Type from "typebox";
import { Fields, Limit, Text } from "#contracts/clawdi";
import type { Caller } from "../access/caller.ts";
import { type Context, operation } from "../operation.ts";
import { Refusal } from "../refusal.ts";
import { termsOf } from "../search/terms.ts";
import { wordsLike } from "../search/vocabulary.ts";
import type { Store } from "../store/store.ts";
import { SESSION_COLUMNS, type Session, type WholeSession } from "./session.ts";

export const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const LINK = new RegExp(`/s/(${UUID})`);
const MOST_TERMS = 16;
const MOST_RESPELT = 6;
const TITLE_WEIGHT = 6;

export const searchSessions = operation({
  name: "session.search",
  scopes: ["sessions:read"],
  input: Fields({
    query: Text(2000),
    limit: Limit(200, 25),
    agent: Type.Optional(Text(300, "A type or a name.")),
    since: Type.Optional(Text(40)),
  }),
  run({ query, limit = 25, agent, since }, { store, caller }): Session[] {
    const find = (match: string): Session[] =>
      store.all(
        `SELECT ${SESSION_COLUMNS}
         FROM session_index (?1) CROSS JOIN sessions s ON number = session_index.rowid JOIN agents a ON a.id = agent_id
         WHERE a.id = coalesce(?2, a.id) AND (?3 IS NULL OR ?3 IN (a.type, a.name)) AND (?4 IS NULL OR ended_at >= ?4)
         ORDER BY bm25(session_index, ${TITLE_WEIGHT}, 1), ended_at DESC LIMIT ?5`,
        ...[match, ownerOf(caller), agent, since, limit],
      );
    const found = new Map<string, Session>();
    for (const match of everLooser(store, query)) {
      for (const session of find(match)) found.set(session.id, session);
      if (found.size >= limit) break;
    }
    return [...found.values()].slice(0, limit);
  },
});

/** A bare id reaches the caller's own sessions. A link also reaches those that are shared. */
export const readSession = operation({
  name: "session.read",
  scopes: ["sessions:read"],
  input: Fields({ reference: Text(2000) }),
  run({ reference }, context): WholeSession {
    const text = reference.trim().toLowerCase();
    const linked = LINK.exec(text)?.[1];
    const session = linked
      ? sessionAtLink(context, linked)
      : wholeSession(context.store, text, ownerOf(context.caller));
    if (session) return session;
    throw sessionNotFound();
  },
});

export const shareSession = operation({
  name: "session.share",
  scopes: ["sessions:read", "sessions:write"],
  input: Fields({ id: Text(36), shared: Type.Boolean() }),
  run({ id, shared }, { store, caller, origin }) {
    const sql = "UPDATE sessions SET shared = ? WHERE id = ? AND agent_id = coalesce(?, agent_id)";
    if (store.run(sql, shared, id.toLowerCase(), caller.agentId) === 0) throw sessionNotFound();
    return { url: `${origin}/s/${id.toLowerCase()}`, shared };
  },
});

/** For anyone if it is shared, and otherwise only for a caller who could read it anyway. */
export function sessionAtLink({ store, caller, origin }: Context, id: string): WholeSession | undefined {
  const isShared = store.value("SELECT shared FROM sessions WHERE id = ?", id) === 1;
  if (!isShared && !caller.scopes.includes("sessions:read")) return undefined;
  const session = wholeSession(store, id, isShared ? undefined : ownerOf(caller));
  return session && { ...session, url: `${origin}/s/${id}` };
}

/** FTS5 queries: every word as typed; every word or one like it; any of those. */
function* everLooser(store: Store, query: string): Generator<string> {
  const terms = [...new Set(termsOf(query))].slice(0, MOST_TERMS);
  if (terms.length === 0) return;
  yield terms.map(quoted).join(" AND ");
  const spellings = terms.map((term, position) => [term, ...(position < MOST_RESPELT ? wordsLike(store, term) : [])]);
  yield spellings.map((words) => `(${words.map(quoted).join(" OR ")})`).join(" AND ");
  if (terms.length === 1 || new RegExp(UUID).test(query)) return;
  const isKnown = (term: string): boolean =>
    Boolean(store.one("SELECT 1 FROM session_index (?) LIMIT 1", quoted(term)));
  const likeliest = spellings.flatMap((words) => words.find(isKnown) ?? []);
  if (likeliest.length > 0) yield likeliest.map(quoted).join(" OR ");
}

/** A term has only letters and digits, so it cannot close the quotes. */
function quoted(term: string): string {
  return `"${term}"`;
}

function wholeSession(store: Store, id: string, owner: string | undefined): WholeSession | undefined {
  const row = store.one<Session & { messages: string }>(
    `SELECT ${SESSION_COLUMNS}, messages FROM sessions s JOIN agents a ON a.id = agent_id
     JOIN transcripts ON session = number WHERE s.id = ? AND a.id = coalesce(?, a.id)`,
    id,
    owner,
  );
  return row && { ...row, messages: JSON.parse(row.messages) };
}

/** The one agent whose sessions the caller sees; undefined if it sees all. */
function ownerOf({ agentId, hosted }: Caller): string | undefined {
  return hosted ? undefined : agentId;
}

function sessionNotFound(): Refusal {
  return new Refusal("not_found", "Session not found", "`clawdi session search` shows their ids");
}
