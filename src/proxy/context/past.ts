import { objectsIn, textOf } from "#json/values";
import { endOfConversation, keyOfText } from "../request/conversation.ts";
import type { Message } from "../request/message.ts";
import type { Turn } from "../turn/turn.ts";
import type { Addition } from "./overlay.ts";
import { type Replay, replay } from "./replay.ts";
import type { Told } from "./section.ts";

/** A conversation as the provider knows it. */
export interface Past extends Replay {
  told: Told;
  /** Whether the model is to go on with its own reply, so that nothing may be put before that. */
  isClosed: boolean;
}

export function pastOf(turn: Turn): Past {
  const { request, agent, config, dialect } = turn;
  const { messages } = request;
  agent.overlay.honourForget(config.lastForget);
  const whole = replayWithinBudget(turn, messages);
  const previous = textOf(request.get(dialect.requests.previousField ?? ""));
  // The provider has the past, and the same words after another response are another conversation.
  if (previous)
    return withTold({ messages: [...messages], key: keyOfText(`${previous} ${whole.key}`), additions: [] }, false);
  const end = endOfConversation(messages) - 1;
  const last = messages[end];
  if (last?.role !== "assistant") return withTold(whole, false);
  if (whole.additions.at(-1)?.reply === last.identity || !isPrefill(last, messages[end - 1])) {
    return withTold(whole, true);
  }
  // A prefill comes back as the start of the reply, so the turn is filed as if it had none.
  const prompt = replay(messages.slice(0, end), agent.overlay, dialect);
  prompt.messages.push(...messages.slice(end));
  return withTold(prompt, false);
}

/** Old context is dropped all at once, so that the provider's cache is lost once and not on every turn. */
function replayWithinBudget({ agent: { overlay }, dialect, proxy }: Turn, messages: readonly Message[]): Replay {
  const past = replay(messages, overlay, dialect);
  overlay.touch(past.additions);
  if (bytesOfUpdates(past.additions) <= proxy.settings.context.maxKeptBytes) return past;
  overlay.dropContext(past.additions);
  return replay(messages, overlay, dialect);
}

/** The first injection is not counted: it is the whole context, and dropping it would only bring it back. */
function bytesOfUpdates(additions: Addition[]): number {
  const first = additions.find(({ context }) => context)?.context?.bytes.length ?? 0;
  return additions.reduce((sum, { context }) => sum + (context?.bytes.length ?? 0), -first);
}

/** Only the injections that are really back in place count, so whatever was lost is told again. */
function withTold({ messages, key, additions }: Replay, isContinuation: boolean): Past {
  const told: Record<string, string> = {};
  for (const { sections } of additions) Object.assign(told, sections);
  const isClosed = isContinuation && additions.some(({ context }) => context);
  return { messages, key, additions, told, isClosed };
}

/** A runner can put words in the model's mouth, but not reasoning or calls. */
function isPrefill(message: Message, before: Message | undefined): boolean {
  const { content, tool_calls } = message.parse();
  const isText = content && objectsIn(content).every(({ text }) => typeof text === "string");
  return Boolean(isText) && !tool_calls && before?.role !== "assistant";
}
