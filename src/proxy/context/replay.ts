import { parseExact } from "#json/exact";
import type { JsonObject } from "#json/values";
import { type Dialect, toMessage } from "../dialects/dialect.ts";
import { ConversationKey, latestPrompt } from "../request/conversation.ts";
import { identityOfReply, type Message } from "../request/message.ts";
import type { Addition, Overlay } from "./overlay.ts";

export interface Replay {
  /** The runner's messages, with what we added in earlier turns back in place. */
  messages: Message[];
  /** The key of the whole conversation, under which this turn's addition is kept. */
  key: number;
  additions: Addition[];
}

/** Rebuilds the transcript that the provider saw, so that to the provider it only ever grows. */
export function replay(conversation: readonly Message[], overlay: Overlay, dialect: Dialect): Replay {
  const key = new ConversationKey();
  const messages: Message[] = [];
  const additions: Addition[] = [];
  let isReplyDue = false;
  for (let index = 0; index < conversation.length; index++) {
    const message = conversation[index] as Message;
    const { role } = message;
    const variants = isReplyDue && (role === "assistant" || role === "user") ? overlay.at(key.value) : undefined;
    if (role !== "system" && role !== "aside") isReplyDue = role !== "assistant";
    const reply = variants ? replyAt(conversation, index) : undefined;
    const addition = variants && reply && variantFor(reply, variants);
    if (!addition || !reply) {
      key.add(message);
      messages.push(message);
      continue;
    }
    additions.push(addition);
    if (addition.context) insertContext(messages, addition.context, dialect);
    messages.push(...addition.hidden, ...(reply.length > 0 ? unjoined(reply, addition, dialect) : [message]));
    for (const part of reply.length > 0 ? reply : [message]) key.add(part);
    index += Math.max(0, reply.length - 1);
  }
  return { messages, key: key.value, additions };
}

/**
 * Puts context beside the latest thing that the model has to answer. It never comes between a tool call and its
 * results, nor before anything that the provider has already seen.
 */
export function insertContext(messages: Message[], context: Message, { requests }: Dialect): void {
  const latest = latestPrompt(messages);
  if (latest < 0) messages.push(context);
  else messages.splice(requests.contextLeads && messages[latest]?.role === "user" ? latest : latest + 1, 0, context);
}

/** The model's messages from `start` on: several in the Responses dialect, and none if the user spoke again. */
function replyAt(conversation: readonly Message[], start: number): Message[] {
  let end = start;
  while (conversation[end]?.role === "assistant") end++;
  return conversation.slice(start, end);
}

/** A runner may edit a reply before it sends it back, so the latest variant stands in when none matches. */
function variantFor(reply: Message[], variants: Addition[]): Addition | undefined {
  const identity = identityOfReply(reply.map((message) => message.identity));
  const exact = variants.findLast((variant) => variant.reply === identity);
  if (reply.length === 0) return exact?.hidden.length ? exact : undefined;
  return exact ?? variants.at(-1);
}

const lastUnjoined = new WeakMap<Addition, { reply: Message[]; own: Message[] }>();

/** The runner's copy of a reply begins with what it was shown of the hidden rounds, which are now back before it. */
function unjoined(reply: Message[], addition: Addition, dialect: Dialect): Message[] {
  if (addition.hidden.length === 0) return reply;
  const last = lastUnjoined.get(addition);
  if (last?.reply.length === reply.length && last.reply.every((message, index) => message === reply[index]))
    return last.own;

  const byValue = new Map(reply.map((message) => [parseExact(message.bytes.toString()) as JsonObject, message]));
  const values = dialect.replies.unjoin(
    [...byValue.keys()],
    addition.hidden.map((message) => message.parse()),
  );
  const own = values.map((value) => byValue.get(value) ?? toMessage(value, dialect));
  lastUnjoined.set(addition, { reply, own });
  return own;
}
