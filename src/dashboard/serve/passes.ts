// Signing in. A pass is signed with its holder's token, so `claw` can make one without asking the server, and it works
// nowhere but on the dashboard. It travels in a header: a cookie would go to every other port of localhost too.
import { randomUUID } from "node:crypto";
import { isSameSecret } from "#serving/bearer";

/** A ticket goes into a link, and is good for one sign-in. A session stays in the browser. */
const LIFETIME_MS = { ticket: 10 * 60_000, session: 12 * 3_600_000 };
type Kind = keyof typeof LIFETIME_MS;

export interface Holder {
  name: string;
  token: string;
}

export function signInLink(origin: string, holder: Holder): string {
  return `${origin}/#ticket=${issue("ticket", holder)}`;
}

export class Passes<Someone extends Holder> {
  private readonly holders: Someone[];
  private readonly usedTickets = new Set<string>();
  /** Which tickets were used before this is not known, so none from then is taken. */
  private readonly startedAt = Date.now();

  constructor(holders: Someone[]) {
    this.holders = holders;
  }

  /** Trades a ticket, or a holder's own token, for a session. */
  signIn(offered: string): string | undefined {
    const holder = this.usedTickets.has(offered) ? undefined : this.find("ticket", offered);
    if (holder && offered !== holder.token) {
      this.usedTickets.add(offered);
      setTimeout(() => this.usedTickets.delete(offered), LIFETIME_MS.ticket * 2).unref();
    }
    return holder && issue("session", holder);
  }

  /** Whose session or token this is. */
  holderOf(offered: string): Someone | undefined {
    return this.find("session", offered);
  }

  private find(kind: Kind, offered: string): Someone | undefined {
    const [, expiry = "", nonce = ""] = offered.split(".");
    const isCurrent =
      Number(expiry) > Date.now() && (kind === "session" || Number(expiry) - LIFETIME_MS.ticket >= this.startedAt);
    const isSignedBy = (holder: Holder): boolean =>
      isCurrent && isSameSecret(offered, signed(`${kind}.${expiry}.${nonce}`, holder));
    return this.holders.find((holder) => isSameSecret(offered, holder.token) || isSignedBy(holder));
  }
}

function issue(kind: Kind, holder: Holder): string {
  return signed(`${kind}.${Date.now() + LIFETIME_MS[kind]}.${randomUUID().slice(0, 8)}`, holder);
}

function signed(claim: string, { token }: Holder): string {
  return `${claim}.${new Bun.CryptoHasher("sha256", token).update(claim).digest("base64url")}`;
}
