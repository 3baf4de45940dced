import type { Place, Report } from "#diagnostics/diagnostic";
import { Allowance } from "./allowance.ts";
import { mapChildren, type Tree } from "./tree.ts";

export type Variables = ReadonlyMap<string, string>;

interface Expanding {
  variables: Variables;
  allowance: Allowance;
  report: Report;
}

/** Told of a variable that has no value. `demand` is the message of a `${NAME:?message}`. */
type OnUnset = (name: string, demand?: string) => void;

// One that is never closed matches too, or the text after it would be searched again for each `${` in it.
const BRACED = /\$\{([A-Za-z_]\w*)(?:(:?[-+?])([^}]*))?(\}?)/g;
// Compose also has `$$` and `$NAME`, and lets defaults nest.
const NESTED = String.raw`(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})*`;
const COMPOSE = new RegExp(String.raw`\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:(:?[-+?])(${NESTED}))?\})`, "g");

/** Expands text as Compose does. */
export function interpolate(text: string, variables: Variables, onUnset: OnUnset = () => {}, at?: Place): string {
  const allowance = new Allowance();
  return text.replace(COMPOSE, (_whole, bare?: string, braced?: string, operator?: string, word = "") => {
    const name = bare ?? braced;
    if (!name) return "$";
    const expandWord = (): string => interpolate(word, variables, onUnset, at);
    const value = choose(variables.get(name), operator, expandWord);
    if (value === undefined) onUnset(name, operator && expandWord());
    allowance.spend(value?.length ?? 0, at);
    return value ?? "";
  });
}

/** Expands a Compose value. Like Compose, it takes an unset variable for empty unless `?` demands it. */
export function interpolateTree(tree: Tree, expanding: Expanding): Tree {
  if (typeof tree.value !== "string") return mapChildren(tree, (member) => interpolateTree(member, expanding));
  const { variables, allowance, report } = expanding;
  const refuseDemanded: OnUnset = (name, demand) => {
    if (demand !== undefined) reportUnset(name, demand, tree.at, report);
  };
  const value = interpolate(tree.value, variables, refuseDemanded, tree.at);
  allowance.spend(value.length, tree.at);
  return { ...tree, value };
}

/**
 * Expands an `x-claw` block, its keys too. It is full of prose, so only `${...}` counts and `$5` or `$(date)` stay.
 * An unset variable is an error. Text in `context` is never expanded.
 */
export function expandBlock(block: Tree, { variables, allowance, report }: Expanding): Tree {
  const expandText = (text: string, at: Place): string =>
    text.replace(BRACED, (whole, name: string, operator?: string, word = "", brace = "") => {
      if (!brace) return whole;
      const value = choose(variables.get(name), operator, () => word);
      if (value === undefined) reportUnset(name, word, at, report);
      allowance.spend(value?.length ?? 0, at);
      // Left as written, so that it is not reported a second time as empty.
      return value ?? whole;
    });

  const expand = (tree: Tree): Tree => {
    if (typeof tree.value === "string") return { ...tree, value: expandText(tree.value, tree.at) };
    if (!(tree.value instanceof Map)) return mapChildren(tree, expand);
    return {
      ...tree,
      value: new Map([...tree.value].map(([key, member]) => [expandText(key, member.at), expand(member)])),
    };
  };
  return mapChildren(block, (member, key) => (key === "context" ? member : expand(member)));
}

/** Text that Compose must not read variables in. */
export function literal(text: string): string {
  return text.replaceAll("$", () => "$$");
}

/** What `${NAME<operator><word>}` stands for; undefined if it needs a value that is not there. */
function choose(value: string | undefined, operator: string | undefined, word: () => string): string | undefined {
  const isSet = operator?.startsWith(":") ? Boolean(value) : value !== undefined;
  if (operator?.endsWith("+")) return isSet ? word() : "";
  if (isSet) return value;
  return operator?.endsWith("-") ? word() : undefined;
}

function reportUnset(name: string, demand: string, at: Place, report: Report): void {
  report({
    code: "unset-variable",
    at,
    message: `${name} is not set${demand ? `: ${demand}` : ""}`,
    hint: "set it in the .env beside the pod file, or in your shell",
  });
}
