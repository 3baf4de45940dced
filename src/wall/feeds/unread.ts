import type { Channel } from "../channel.ts";
import { oldestFirst } from "../message.ts";
import type { Caller } from "../requests/caller.ts";
import type { Wall } from "../wall.ts";
import { messageLine } from "./text.ts";

const PAGE = 20;
const REMINDER = 10;

/** `mode=delta`: the oldest messages that an agent has not been given, or the last few if it has had them all. */
export function unreadLines({ cursors }: Wall, caller: Caller, channels: Channel[]): string {
  const firstUnread = channels.flatMap((channel) => {
    const start = channel.indexAfter(cursors.get(`${caller.id}/${channel.id}`) ?? "");
    return channel.messages.slice(start, start + PAGE);
  });
  const unread = firstUnread.sort(oldestFirst).slice(0, PAGE);
  for (const { channel, id } of unread) cursors.set(`${caller.id}/${channel}`, id);

  const latest = channels.flatMap(({ messages }) => messages.latest(REMINDER)).sort(oldestFirst);
  const shown = unread.length > 0 ? unread : latest.slice(-REMINDER);
  return shown.map((message) => `${messageLine(message)}\n`).join("");
}
