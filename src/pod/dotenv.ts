import type { Placed, Report } from "#diagnostics/diagnostic";
import { Allowance } from "./allowance.ts";
import { interpolate, literal, type Variables } from "./variables.ts";

// All of it or none: to try each way of sharing a run of spaces between two patterns takes quadratic time.
const SPACE = String.raw`[ \t]*(?![ \t])`;
const VALUE = String.raw`'(?<single>(?:\\'|[^'])*)'|"(?<double>(?:\\.|[^"\\])*)"|(?<unquoted>(?!["'])[^\n]*)`;
const ASSIGNMENT = String.raw`(?:export[ \t]${SPACE})?(?<name>[\w.[\]-]+)${SPACE}(?:[=:]${SPACE}(?:${VALUE}))?`;
const LINE = new RegExp(String.raw`${SPACE}(?:${ASSIGNMENT})?${SPACE}(?:#[^\n]*)?(?:\n|$)|(?<broken>[^\n]*)\n?`, "gsy");
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", "\\": "\\", '"': '"', $: "$$" };

/**
 * Reads a `.env` or an `env_file` as Compose does, so that what is checked is what a container gets.
 * A bare name takes its value from `outer`, and has none if it is not set there.
 */
export function parseDotenv(
  source: string,
  file: string,
  outer: Variables,
  report: Report,
): Map<string, Placed<string | undefined>> {
  const assigned = new Map<string, Placed<string | undefined>>();
  const visible = new Map(outer);
  const allowance = new Allowance();
  let line = 1;
  for (const { 0: whole, groups = {} } of source.matchAll(LINE)) {
    const at = { file, line, column: 1 };
    line += whole.split("\n").length - 1;
    if (groups.broken !== undefined) {
      const hint = "write NAME=value, and close every quote";
      report({ code: "bad-env-file", at, message: "this line does not set a variable", hint, sensitive: true });
    }
    if (!groups.name) continue;

    const template = templateOf(groups);
    const warnOfUnset = (): void => {
      const message = `a \`$\` in the value of ${groups.name} names a variable that is not set, so that part is dropped`;
      report({
        severity: "warning",
        code: "unset-variable",
        at,
        message,
        hint: "put the value in single quotes to keep it whole",
        sensitive: true,
      });
    };
    const value = template === undefined ? outer.get(groups.name) : interpolate(template, visible, warnOfUnset, at);
    allowance.spend(value?.length ?? 0, at);
    assigned.set(groups.name, { value, at });
    if (value !== undefined && !outer.has(groups.name)) visible.set(groups.name, value);
  }
  return assigned;
}

/** The value with its quoting undone, and each literal `$` doubled. */
function templateOf({ single, double, unquoted }: Record<string, string | undefined>): string | undefined {
  if (single !== undefined) return literal(single.replaceAll("\\'", "'"));
  if (double !== undefined) return double.replace(/\\(.)/gs, (whole, character: string) => ESCAPES[character] ?? whole);
  return unquoted?.replace(/ #.*/, "").trimEnd();
}
