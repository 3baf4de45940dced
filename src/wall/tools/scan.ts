import type { Channel } from "../channel.ts";
import { type Message, oldestFirst } from "../message.ts";

/** A run of one channel's messages: from the index `start` up to, and without, `end`. */
export interface Stretch {
  channel: Channel;
  start: number;
  end: number;
}

/** The `limit` oldest or newest messages that match, oldest first. Each channel is read only until it has enough. */
export function scan(
  stretches: Stretch[],
  from: "oldest" | "newest",
  limit: number,
  matches: (message: Message) => boolean,
): Message[] {
  const found = stretches.flatMap(({ channel: { messages }, start, end }) => {
    const hits: Message[] = [];
    for (let step = 0; step < end - start && hits.length < limit; step++) {
      const message = messages[from === "oldest" ? start + step : end - 1 - step];
      if (message && matches(message)) hits.push(message);
    }
    return hits;
  });
  found.sort(oldestFirst);
  return from === "oldest" ? found.slice(0, limit) : found.slice(-limit);
}
