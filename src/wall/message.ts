import { compareText } from "#text/order";

export interface Message {
  id: string;
  channel: string;
  /** Epoch milliseconds. */
  time: number;
  authorId: string;
  author: string;
  content: string;
  editedAt: string | undefined;
}

/** Discord's ids rise with time in all channels alike, and are too long for a number. */
export function compareIds(one: string, other: string): number {
  return one.length - other.length || compareText(one, other);
}

export function oldestFirst(one: Message, other: Message): number {
  return compareIds(one.id, other.id);
}

export function isId(text: string): boolean {
  return /^\d{1,20}$/.test(text);
}

export function handleOf({ channel, id }: Pick<Message, "channel" | "id">): string {
  return `${channel}/${id}`;
}
