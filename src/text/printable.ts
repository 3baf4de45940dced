/** For text that an agent or a stranger wrote, which must not steer the operator's terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}

/** The same for text of many lines, which keeps its line breaks and tabs. */
export function printableLines(text: string): string {
  return Bun.stripANSI(text).replace(/[^\P{Cc}\n\t]/gu, "");
}
