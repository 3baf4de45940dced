import { basename, dirname, join } from "node:path";
import type { Diagnostic } from "#diagnostics/diagnostic";
import { type Clawfile, parseClawfile } from "./parse.ts";

/**
 * Turns a Clawfile into a Dockerfile. Directives become comments where they stand, so Docker's line numbers are the
 * Clawfile's, and their labels go at the end, so they land in the last stage.
 */
export function transpile(text: string, file: string): { dockerfile: string; diagnostics: Diagnostic[] } {
  const clawfile = parseClawfile(text, file);
  const { directives, diagnostics } = clawfile;
  if (directives.length === 0) return { dockerfile: text, diagnostics };

  const lines = clawfile.text.trimEnd().split("\n");
  for (const directive of directives) {
    const { start, end } = directive.getRange();
    for (let line = start.line; line <= end.line && line < lines.length; line++) lines[line] = `# ${lines[line]}`;
  }
  return { dockerfile: [...lines, "", ...labelLines(clawfile), ""].join("\n"), diagnostics };
}

/** One folder can hold many, such as Clawfile.trader and Clawfile.analyst, and each needs its own. */
export function dockerfileOf(clawfile: string): string {
  const name = basename(clawfile);
  return join(dirname(clawfile), name === "Clawfile" ? "Dockerfile.generated" : `${name}.generated`);
}

function labelLines({ labels, syntax }: Clawfile): string[] {
  const escapeCharacter = syntax.getEscapeCharacter();
  // Docker would otherwise expand `$NAME` at build time, or end the value at a quote.
  const literal = (character: string): string =>
    character === '"' || character === "$" || character === escapeCharacter ? escapeCharacter + character : character;
  return [...labels].map(([key, { value }]) => `LABEL ${key}="${Array.from(value, literal).join("")}"`);
}
