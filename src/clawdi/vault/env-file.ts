import { UserError } from "#diagnostics/user-error";

const VALUE = String.raw`'(?<single>[^']*)'|"(?<double>(?:\\.|[^"\\])*)"|(?<bare>(?!["' \t])[^\n]*)`;
const ASSIGNMENT = String.raw`(?:export[ \t]+)?(?<name>[\w.-]+)[ \t]*=[ \t]*(?:${VALUE})`;
const LINE = new RegExp(String.raw`[ \t]*(?:${ASSIGNMENT}[ \t]*)?(?:#[^\n]*)?(?:\n|$)|(?<broken>[^\n]+)`, "gsy");
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", "\\": "\\", '"': '"' };

/** A `$` stays as it is, and a line that sets nothing is an error: either could otherwise spoil a secret unseen. */
export function parseEnvFile(source: string, path: string): Map<string, string> {
  const text = source.replace(/\r\n?/g, "\n");
  const values = new Map<string, string>();
  for (const { index, groups: { name, single, double, bare = "", broken } = {} } of text.matchAll(LINE)) {
    if (broken) {
      const line = text.slice(0, index).split("\n").length;
      throw new UserError(`${path}:${line} does not set a variable`, "write NAME=value, and close every quote");
    }
    const unescaped = double?.replace(/\\(.)/gs, (whole, character: string) => ESCAPES[character] ?? whole);
    if (name) values.set(name, single ?? unescaped ?? bare.replace(/[ \t]#.*/, "").trimEnd());
  }
  return values;
}
