import { DO_NOT_RETRY, ProxyError } from "../proxy-error.ts";

/** An agent may have this many requests of the largest size open at once. */
const LARGEST_REQUESTS = 4;
const FREE_CALLS_AT_ONCE = 1000;
const MS_PER_FREE_CALL = 1000;

/** What one agent may take of the proxy's own memory and disk, which the whole pod shares. */
export class Load {
  /** Its own reads of `/history` that are under way. */
  historyReads = 0;
  private readonly maxOpenBytes: number;
  private openBytes = 0;
  /** When the calls that no cap counts will have been worked off. */
  private restedAt = 0;
  private turnedAway = 0;

  constructor(maxRequestBytes: number) {
    this.maxOpenBytes = maxRequestBytes * LARGEST_REQUESTS;
  }

  /** Counts bytes of a request until they are released, or throws. A lone request is never too much. */
  reserve(bytes: number, alreadyReserved: number): void {
    if (this.openBytes > alreadyReserved && this.openBytes + bytes > this.maxOpenBytes) {
      const message = "Too many requests at once: wait for some of those under way to end.";
      throw new ProxyError(429, "too_many_open_requests", message, { headers: { "retry-after": "1" } });
    }
    this.openBytes += bytes;
  }

  release(bytes: number): void {
    this.openBytes -= bytes;
  }

  /** A refusal or a token count costs the agent nothing, yet is written to the audit. */
  noteFreeCall(): void {
    this.restedAt = Math.max(this.restedAt, performance.now()) + MS_PER_FREE_CALL;
  }

  /** The answer to an agent that has made too many free calls; undefined if it has not. */
  floodRefusal(now: number): ProxyError | undefined {
    if (this.restedAt - now < FREE_CALLS_AT_ONCE * MS_PER_FREE_CALL) return undefined;
    this.turnedAway++;
    const message = "Usage limit reached: too many of this agent's requests were refused or failed. Slow down.";
    return new ProxyError(429, "request_flood", message, { headers: { ...DO_NOT_RETRY, "retry-after": "1" } });
  }

  /** How many requests were turned away since this was last asked. */
  takeTurnedAway(): number {
    const { turnedAway } = this;
    this.turnedAway = 0;
    return turnedAway;
  }
}
