import { useLayoutEffect, useState } from "preact/hooks";
import { go, useAddress } from "./address.ts";
import { send } from "./requests.ts";
import { dropSession, keepSession, SESSION_CHANGED, storedSession } from "./stored-session.ts";

/** Follows the stored session, and trades the ticket of a sign-in link for one. */
export function useSession(): { session: string | null; isRedeeming: boolean; problem?: string } {
  const ticket = new URLSearchParams(useAddress().hash.slice(1)).get("ticket");
  const [session, setSession] = useState(storedSession);
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => {
    const update = (): void => {
      setSession(storedSession());
      setProblem(undefined);
    };
    addEventListener(SESSION_CHANGED, update);
    return () => removeEventListener(SESSION_CHANGED, update);
  }, []);
  useLayoutEffect(() => {
    if (!ticket) return;
    signIn(ticket)
      .catch((error: Error) => setProblem(error.message))
      .finally(() => go(location.pathname + location.search, "replaceState"));
  }, [ticket]);
  return { session, isRedeeming: ticket !== null, problem };
}

/** Only the session is kept, never the ticket or token that it was traded for. The one before it is ended. */
export async function signIn(credential: string): Promise<void> {
  const { session } = await send<{ session: string }>("POST", "/api/session", encodeURI(credential.trim()));
  const earlier = storedSession();
  keepSession(session);
  if (earlier) await end(earlier);
}

export async function signOut(): Promise<void> {
  const session = storedSession() ?? "";
  await end(session);
  dropSession(session);
}

/** A server that has stopped has lost its sessions anyway. */
function end(session: string): Promise<unknown> {
  return send("DELETE", "/api/session", session).catch(() => undefined);
}
