const API = process.env.DISCORD_API_URL ?? "https://discord.com/api/v10";
const DISCORD_EPOCH_MS = 1_420_070_400_000;

interface Message {
  id: string;
  content: string;
  author: { bot?: boolean };
  mentions: { id: string }[];
}

/** One Discord channel, over its REST API. */
export class Channel {
  readonly #url: string;
  readonly #token: string;
  /** An id starts with its time, so this one stands for now. */
  #lastRead = String(BigInt(Date.now() - DISCORD_EPOCH_MS) << 22n);

  constructor(id: string, token: string) {
    this.#url = `${API}/channels/${id}/messages`;
    this.#token = token;
  }

  /** Oldest first. */
  async unread(): Promise<Message[]> {
    const newestFirst = (await this.#call(`?after=${this.#lastRead}`)) as Message[];
    this.#lastRead = newestFirst[0]?.id ?? this.#lastRead;
    return newestFirst.toReversed();
  }

  /** The text pings nobody, whatever is in it. */
  async post(content: string): Promise<void> {
    await this.#call("", { method: "POST", body: JSON.stringify({ content, allowed_mentions: { parse: [] } }) });
  }

  async #call(query: string, request: RequestInit = {}): Promise<unknown> {
    const headers = { authorization: `Bot ${this.#token}`, "content-type": "application/json" };
    const response = await fetch(this.#url + query, { ...request, headers });
    if (response.ok) return response.json();
    if (response.status !== 429) throw new Error(`Discord answered ${response.status}: ${await response.text()}`);
    // Seven responders share one bot's allowance.
    await Bun.sleep(Number(response.headers.get("retry-after") ?? 1) * 1000);
    return this.#call(query, request);
  }
}
