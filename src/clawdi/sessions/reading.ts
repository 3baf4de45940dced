import Type from "typebox";
import { Fields, Text } from "#contracts/clawdi";
import { type Context, operation } from "../operation.ts";
import type { Store } from "../store/store.ts";
import { findSession, idInLink, ownerOf, sessionNotFound } from "./naming.ts";
import { SESSION_COLUMNS, type Session, type WholeSession } from "./session.ts";

/** A bare id reaches the caller's own sessions. A link also reaches those that are shared. */
export const readSession = operation({
  name: "session.read",
  scopes: ["sessions:read"],
  input: Fields({ reference: Text(2000) }),
  run({ reference }, context): WholeSession {
    const { store, caller } = context;
    const linked = idInLink(reference);
    const session = linked
      ? sessionAtLink(context, linked)
      : wholeSession(store, findSession(store, reference, ownerOf(caller)));
    if (session) return session;
    if (URL.parse(reference.trim())?.origin !== context.origin) {
      throw sessionNotFound(
        "if the link is another server's, open it with .md added, or set CLAWDI_API_URL to that server",
      );
    }
    throw sessionNotFound();
  },
});

export const shareSession = operation({
  name: "session.share",
  scopes: ["sessions:read", "sessions:write"],
  input: Fields({ id: Text(2000), shared: Type.Boolean() }),
  run({ id: name, shared }, { store, caller, origin }) {
    const id = findSession(store, name, caller.agentId);
    store.run("UPDATE sessions SET shared = ? WHERE id = ?", shared, id);
    return { url: `${origin}/s/${id}`, shared };
  },
});

/** For anyone if it is shared, and otherwise only for a caller who could read it anyway. */
export function sessionAtLink({ store, caller, origin }: Context, id: string): WholeSession | undefined {
  const isShared = store.value("SELECT shared FROM sessions WHERE id = ?", id) === 1;
  if (!isShared && !caller.scopes.includes("sessions:read")) return undefined;
  const session = wholeSession(store, id, isShared ? undefined : ownerOf(caller));
  return session && { ...session, url: `${origin}/s/${id}` };
}

export function wholeSession(store: Store, id: string, owner?: string): WholeSession | undefined {
  const row = store.one<Session & { messages: string }>(
    `SELECT ${SESSION_COLUMNS}, messages FROM sessions s JOIN agents a ON a.id = agent_id
     JOIN transcripts ON session = number WHERE s.id = ? AND a.id = coalesce(?, a.id)`,
    id,
    owner,
  );
  return row && { ...row, messages: JSON.parse(row.messages) };
}
