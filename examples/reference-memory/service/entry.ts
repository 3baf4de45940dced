/** As much of a history entry as this service reads. */
export interface Entry {
  id: string;
  ts: string;
  new_messages?: number[];
  /** OpenAI's Responses format has `input`, and the other two `messages`. */
  request_original?: { messages?: Message[]; input?: Message[] | string };
}

interface Message {
  role?: string;
  content?: string | { text?: string }[] | null;
}

/** Eight of these fit in a reply to recall, in any script. */
const MOST_CHARACTERS = 500;
/** OpenClaw ends each request with a note to itself, in the user's name. */
const RUNNER_NOTE = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>";

/**
 * The latest thing that the user said, if they said it in this turn. The agent's answer is not kept: it may repeat a
 * memory, which would then outlive being forgotten.
 */
export function toldIn({ request_original: request, new_messages }: Entry): string {
  const given = request?.messages ?? request?.input ?? [];
  const messages = typeof given === "string" ? [{ role: "user", content: given }] : given;
  const told = messages
    .filter(({ role }, position) => role === "user" && (new_messages?.includes(position) ?? true))
    .map(textOf)
    .findLast((text) => text !== "" && !text.startsWith(RUNNER_NOTE));
  return (told ?? "").slice(0, MOST_CHARACTERS).toWellFormed();
}

function textOf({ content }: Message): string {
  const parts = typeof content === "string" ? [content] : (content ?? []).flatMap(({ text }) => text ?? []);
  return parts.join("\n").trim();
}
