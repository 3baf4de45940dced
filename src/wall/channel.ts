import { compareIds, type Message } from "./message.ts";
import { MessageList } from "./retained/message-list.ts";

export type BackfillStatus = "complete" | "in_progress" | "partial" | "rate_limited" | "unavailable";

export interface Change {
  message: Message;
  isDeleted: boolean;
}

/** What is retained of one Discord channel: an unbroken run of its latest messages. */
export class Channel {
  readonly id: string;
  readonly messages = new MessageList();
  /** Every message from this time on is here. */
  wholeSince = Number.POSITIVE_INFINITY;
  isBackfilling = true;
  isRateLimited = false;
  /** Why the latest attempt to read it failed. */
  problem: string | undefined;

  constructor(id: string) {
    this.id = id;
  }

  /** How well the messages here stand for all that was said since `time`. */
  statusSince(time: number): BackfillStatus {
    if (this.problem) return "unavailable";
    if (this.isRateLimited) return "rate_limited";
    if (this.isBackfilling) return "in_progress";
    return this.wholeSince <= time ? "complete" : "partial";
  }

  find(id: string): Message | undefined {
    const index = this.indexFrom(id);
    const [message] = this.messages.slice(index, index + 1);
    return message?.id === id ? message : undefined;
  }

  indexAfter(id: string): number {
    return this.messages.firstIndex((message) => compareIds(message.id, id) > 0);
  }

  indexFrom(id: string): number {
    return this.messages.firstIndex((message) => compareIds(message.id, id) >= 0);
  }

  indexSince(time: number): number {
    return this.messages.firstIndex((message) => message.time >= time);
  }

  /** Takes `latest` as all that there now is from the id `floor` on, and returns how that differs from what was. */
  replaceFrom(floor: string, latest: Message[]): Change[] {
    const start = this.indexFrom(floor);
    const unseen = new Map(this.messages.slice(start).map((message) => [message.id, message]));
    const changes: Change[] = [];
    const kept = latest.map((message) => {
      const known = unseen.get(message.id);
      unseen.delete(message.id);
      const isSame = known?.content === message.content;
      if (!isSame) changes.push({ message, isDeleted: false });
      // Keeping the old object lets the new one die young, which is what keeps polling cheap.
      return isSame ? known : message;
    });
    this.messages.replaceFrom(start, kept);
    for (const message of unseen.values()) changes.push({ message, isDeleted: true });
    return changes;
  }

  /** Drops what is older than `horizon`, and then the oldest that exceed `capacity`. */
  trim(horizon: number, capacity: number): void {
    const excess = Math.max(this.indexSince(horizon), this.messages.length - capacity);
    const [newestDropped] = this.messages.slice(excess - 1, excess);
    this.messages.dropOldest(excess);
    if (newestDropped) this.wholeSince = Math.max(this.wholeSince, newestDropped.time + 1);
  }
}

/** One word if the channels agree, and otherwise each one's own. */
export function backfillStatus(channels: Channel[], since: number): string {
  const statuses = channels.map((channel) => channel.statusSince(since));
  if (new Set(statuses).size <= 1) return statuses[0] ?? "unavailable";
  return channels.map(({ id }, index) => `${id}:${statuses[index]}`).join(",");
}

/** The times of the oldest and the newest message in these channels; undefined if they hold none. */
export function retainedSpan(channels: Channel[]): [number, number] | undefined {
  const times = channels.flatMap(({ messages }) => [messages.oldest?.time ?? [], messages.newest?.time ?? []].flat());
  return times.length > 0 ? [Math.min(...times), Math.max(...times)] : undefined;
}

export function retainedCount(channels: Channel[]): number {
  return channels.reduce((sum, { messages }) => sum + messages.length, 0);
}
