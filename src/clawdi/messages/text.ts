import { objectsIn, textOf } from "#json/values";

const TEXT_BLOCKS = ["text", "input_text", "output_text"];

/** What a message says, in any runner's or provider's format: no tool calls, tool results, images or reasoning. */
export function textIn(content: unknown): string {
  if (typeof content === "string") return content.trim();
  return objectsIn(content)
    .filter(({ type }) => TEXT_BLOCKS.includes(textOf(type)))
    .map(({ text }) => textOf(text))
    .join("\n")
    .trim();
}
