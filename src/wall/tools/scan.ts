import type { Channel } from "../channel.ts";
import { type Message, oldestFirst } from "../message.ts";
import type { Sieve } from "../retained/pack.ts";

/** A run of one channel's messages: from the index `start` up to, and without, `end`. */
export interface Stretch {
  channel: Channel;
  start: number;
  end: number;
}

export interface Filter {
  matches(message: Message): boolean;
  /** Rules out whole packs of messages. */
  sieve: Sieve;
}

type End = "oldest" | "newest";

/** The `limit` oldest or newest messages that match, oldest first. Each channel is read only until it has enough. */
export function scan(stretches: Stretch[], from: End, limit: number, filter: Filter): Message[] {
  const found = stretches.flatMap((stretch) => matchesIn(stretch, from, filter).take(limit).toArray());
  found.sort(oldestFirst);
  return from === "oldest" ? found.slice(0, limit) : found.slice(-limit);
}

function* matchesIn({ channel, start, end }: Stretch, from: End, { matches, sieve }: Filter): Generator<Message> {
  const inOrder = <Item>(items: Item[]): Item[] => (from === "oldest" ? items : items.reverse());
  for (const read of inOrder(channel.messages.runs(start, end))) {
    for (const message of inOrder(read(sieve))) if (matches(message)) yield message;
  }
}
