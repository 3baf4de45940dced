import { VERSION } from "#contracts/version";
import { parseObject } from "#json/values";
import { positiveNumber } from "#serving/environment";
import type { Channel } from "../channel.ts";
import type { Message } from "../message.ts";
import { parsePage } from "./parse-page.ts";

export const PAGE_SIZE = 100;
/** Discord allows a bot 50 requests a second, and the agent whose token this is needs its share. */
const REQUEST_GAP_MS = 40;
const TIMEOUT_MS = 15_000;
const REVOKED = "Discord refuses its bot token (401); give the pod a new DISCORD_BOT_TOKEN";
const REFUSALS: Record<number, string> = {
  403: "the bot may not read it (403); give it View Channel and Read Message History",
  404: "Discord has no such channel (404); check its id",
};

/** Discord's REST API through one bot token, within that token's rate limits. */
export class Bot {
  private readonly url: string;
  private readonly token: string;
  /** When each channel's own allowance comes back. */
  private readonly channelResets = new Map<Channel, number>();
  private pausedUntil = 0;
  private lastRequestAt = Number.NEGATIVE_INFINITY;
  private queue: Promise<void> = Promise.resolve();
  private isRevoked = false;

  constructor(url: string, token: string) {
    this.url = url;
    this.token = token;
  }

  /** A channel's latest page, or the one just before a message, oldest first. A 429 is waited out. */
  async page(channel: Channel, before?: string): Promise<Message[]> {
    try {
      for (;;) {
        const response = await this.get(channel, before);
        const body = await response.text();
        this.noteLimits(channel, response, body);
        if (response.ok) return parsePage(body, channel.id);
        if (response.status === 401) this.isRevoked = true;
        else if (response.status === 429) channel.isRateLimited = true;
        else throw new Error(REFUSALS[response.status] ?? `Discord answered ${response.status}`);
      }
    } finally {
      channel.isRateLimited = false;
    }
  }

  private async get(channel: Channel, before: string | undefined): Promise<Response> {
    await sleepUntil(() => this.channelResets.get(channel) ?? 0);
    await this.takeTurn();
    // Discord bans an address that keeps sending a dead token, and the agents share the address.
    if (this.isRevoked) throw new Error(REVOKED);
    const query = `limit=${PAGE_SIZE}${before ? `&before=${before}` : ""}`;
    return fetch(`${this.url}/channels/${encodeURIComponent(channel.id)}/messages?${query}`, {
      headers: { authorization: `Bot ${this.token}`, "user-agent": `DiscordBot (clawdapus, ${VERSION})` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
  }

  private takeTurn(): Promise<void> {
    this.queue = this.queue.then(async () => {
      await sleepUntil(() => Math.max(this.pausedUntil, this.lastRequestAt + REQUEST_GAP_MS));
      this.lastRequestAt = performance.now();
    });
    return this.queue;
  }

  private noteLimits(channel: Channel, { status, headers }: Response, body: string): void {
    const after = (seconds: unknown): number => performance.now() + positiveNumber(String(seconds), 1) * 1000;
    if (status === 429) {
      const refusal = parseObject(body);
      const until = after(refusal?.retry_after ?? headers.get("retry-after"));
      // One that is not JSON comes from Discord's firewall, and is about more than this channel.
      if (!refusal || refusal.global === true) this.pausedUntil = Math.max(this.pausedUntil, until);
      else this.channelResets.set(channel, until);
    } else if (headers.get("x-ratelimit-remaining") === "0") {
      this.channelResets.set(channel, after(headers.get("x-ratelimit-reset-after")));
    }
  }
}

/** The deadline can move while it is waited for. */
async function sleepUntil(deadline: () => number): Promise<void> {
  while (deadline() > performance.now()) await Bun.sleep(Math.ceil(deadline() - performance.now()));
}
