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
/** OpenClaw writes in the user's name: a time before their words, a line after them, and a whole message at the end. */
const RUNNER_NOTES = /^\[\w{3} \d{4}-[^\]]{0,40}\]|\nRuntime: agent=.*|^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*/gs;

/**
 * The latest thing that the user said, if they said it in this turn. The agent's answer is not kept: it may repeat a
 * memory, which would then outlive being forgotten.
 */
export function toldIn({ request_original: request, new_messages }: Entry): string {
  const given = request?.messages ?? request?.input ?? [];
  const messages = typeof given === "string" ? [{ role: "user", content: given }] : given;
  const told = messages
    .filter(({ role }, position) => role === "user" && (new_messages?.includes(position) ?? true))
    .map((message) => ownWords(textOf(message)))
    .findLast((text) => text !== "");
  return (told ?? "").slice(0, MOST_CHARACTERS).toWellFormed();
}

/** A runner's notes are alike in every turn, so they would make every memory match every question. */
export function ownWords(text: string): string {
  return text.replace(RUNNER_NOTES, "").trim();
}

function textOf({ content }: Message): string {
  const parts = typeof content === "string" ? [content] : (content ?? []).flatMap(({ text }) => text ?? []);
  return parts.join("\n");
}
