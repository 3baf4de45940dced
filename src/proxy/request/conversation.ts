// The one place that decides what is "the same conversation" and what is new in a turn.
import type { Message } from "./message.ts";

/** A name for a conversation so far. Equal gists in the same order give equal keys, across restarts too. */
export class ConversationKey {
  private high = 0;
  private low = 0;

  add({ identity, role }: Message): void {
    if (identity === 0 && role !== "tool") return;
    const low = Math.imul(this.low ^ identity ^ (this.high >>> 13), 0x9e3779b1) + 1;
    this.high = Math.imul(this.high ^ (identity / 2 ** 32) ^ (low >>> 15), 0x85ebca6b);
    this.low = low;
  }

  get value(): number {
    return (this.high >>> 12) * 2 ** 32 + (this.low >>> 0);
  }
}

/** Where the conversation proper ends: after it come only asides. */
export function endOfConversation(messages: readonly Message[]): number {
  return messages.findLastIndex(({ role }) => role !== "aside") + 1;
}

/** The positions of what the agent has added since the model last spoke. */
export function newMessages(messages: readonly Message[]): number[] {
  const positions: number[] = [];
  for (let index = latestPrompt(messages); index >= 0; index--) {
    const role = messages[index]?.role;
    if (role === "assistant") break;
    if (role === "user" || role === "tool") positions.push(index);
  }
  return positions.reverse();
}

/** The position of the last user message or tool result, or -1. */
export function latestPrompt(messages: readonly Message[]): number {
  return messages.findLastIndex(({ role }) => role === "user" || role === "tool");
}

export function latestUserMessage(messages: readonly Message[]): Message | undefined {
  return messages.findLast(({ role }) => role === "user");
}

/** A key of the same kind for what a provider stored under an id. */
export function keyOfText(text: string): number {
  return Number(Bun.hash.xxHash3(text) >> 12n);
}
