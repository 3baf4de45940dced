// A session exists only in this process's memory, so a copy that outlives a sign-out, or the server, opens nothing.
// It travels in a header: a cookie would go to every other port of localhost too.
import { randomBytes } from "node:crypto";

const LIFETIME_MS = 12 * 3_600_000;
/** Past this, the oldest is ended. */
const MOST_SESSIONS = 1000;

export class Sessions<Someone> {
  /** By digest, so that the time a lookup takes says nothing about a session. */
  private readonly open = new Map<string, { holder: Someone; expiry: number }>();

  start(holder: Someone): string {
    const session = randomBytes(32).toString("base64url");
    this.open.set(digestOf(session), { holder, expiry: Date.now() + LIFETIME_MS });
    const [oldest = ""] = this.open.keys();
    if (this.open.size > MOST_SESSIONS) this.open.delete(oldest);
    return session;
  }

  holderOf(session: string): Someone | undefined {
    const found = this.open.get(digestOf(session));
    return found && found.expiry > Date.now() ? found.holder : undefined;
  }

  end(session: string): void {
    this.open.delete(digestOf(session));
  }
}

function digestOf(session: string): string {
  return Bun.SHA256.hash(session, "base64");
}
