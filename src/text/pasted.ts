/** What to do about a line that was pasted from a web page, if that is what is wrong with it. */
export function pasteHint(line: string): string | undefined {
  if (line.includes("\u00A0")) return "this line has no-break spaces; retype them as plain ones";
  return line.startsWith("```") ? "remove the Markdown fence" : undefined;
}
