import type { TSchema } from "typebox";
import { Check } from "typebox/schema";
import type { Report } from "#diagnostics/diagnostic";
import { suggest } from "#text/nearest";
import { entries, items, plain, type Tree } from "./tree.ts";

/** The parts of JSON Schema that our schemas use, with the additions that `contracts/pod-file/forms.ts` explains. */
export interface Shape {
  type?: string;
  description?: string;
  default?: unknown;
  anyOf?: Shape[];
  enum?: (string | number)[];
  items?: Shape;
  properties?: Record<string, Shape>;
  patternProperties?: Record<string, Shape>;
  required?: string[];
  additionalProperties?: boolean;
  expected?: string;
  spellings?: string[];
  later?: string[];
  unquoted?: boolean;
}

const TYPE_NAMES: Record<string, string> = {
  object: "a map of keys",
  array: "a list",
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  null: "null",
};
const LONGEST_LIST = 5000;
const BOOLEANS = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));

/**
 * Checks `tree` against a schema, and reports every fault. What it returns does fit the schema: keys have their usual
 * spelling, scalars their declared type, and faulty parts are left out, so that the rest can still be checked.
 */
export function conform(schema: TSchema, tree: Tree, name: string, report: Report, isItem = false): Tree | undefined {
  const shape = alternativeFor(schema as Shape, tree);
  if (shape?.properties) return conformKeys(shape, tree, name, report);
  if (shape?.patternProperties) {
    const [member = {}] = Object.values(shape.patternProperties);
    const members = [...entries(tree)].map(([key, value]) => [key, conform(member, value, key, report)] as const);
    return { ...tree, value: new Map(members.flatMap(([key, value]) => (value ? [[key, value]] : []))) };
  }
  if (shape?.items) {
    const item = shape.items;
    if (items(tree).length > LONGEST_LIST) {
      report({
        code: "too-large",
        at: tree.at,
        message: `"${name}" has over ${LONGEST_LIST} items`,
        hint: "shorten it",
      });
      return undefined;
    }
    return { ...tree, value: items(tree).flatMap((value) => conform(item, value, name, report, true) ?? []) };
  }
  const scalar = shape && coerce(shape, tree);
  if (shape && scalar && Check(shape, scalar.value)) return scalar;

  const choices = shape?.enum?.map(String).filter(Boolean);
  report({
    code: "bad-value",
    at: tree.at,
    message: `${isItem ? "each item of " : ""}"${name}" must be ${describe(shape ?? (schema as Shape))}`,
    hint: choices ? suggest(String(tree.value), choices) : correction(tree),
  });
  return undefined;
}

/** The form of a schema that is of the same kind as `tree`: map, list, null or scalar. */
function alternativeFor(shape: Shape, tree: Tree): Shape | undefined {
  if (shape.anyOf) {
    const forms = shape.anyOf.flatMap((form) => alternativeFor(form, tree) ?? []);
    return forms.find((form) => forms.length > 1 && Check(form, tree.value)) ?? forms[0];
  }
  if (!shape.type && !shape.enum) return shape;
  const kind = kindOf(tree);
  const isScalarShape = !["object", "array", "null"].includes(shape.type ?? "");
  return shape.type === kind || (isScalarShape && kind === "scalar") ? shape : undefined;
}

function kindOf({ value }: Tree): "object" | "array" | "null" | "scalar" {
  if (value === null) return "null";
  if (value instanceof Map) return "object";
  return Array.isArray(value) ? "array" : "scalar";
}

function conformKeys(shape: Shape, tree: Tree, name: string, report: Report): Tree | undefined {
  const properties = Object.entries(shape.properties ?? {});
  const kept = new Map<string, Tree>();
  const seen = new Set<string>();
  for (const [written, value] of entries(tree)) {
    const [key, member] =
      properties.find(([key, { spellings }]) => key === written || spellings?.includes(written)) ?? [];
    if (!key || !member) {
      if (shape.additionalProperties === false) reportUnknown(written, value, shape, name, report);
      continue;
    }
    // Programs that write JSON often give null for a field that they do not use.
    if (value.value === null && shape.additionalProperties !== false) continue;
    seen.add(key);
    const conformed = conform(member, value, written, report);
    const earlier = kept.get(key);
    if (conformed && earlier && !Bun.deepEquals(plain(earlier), plain(conformed))) {
      const message = `"${written}" is another spelling of a key on line ${earlier.at.line}, which has another value`;
      report({ code: "conflicting-keys", at: value.at, message, hint: `keep only \`${key}\`` });
    } else if (conformed) kept.set(key, conformed);
  }

  const missing = (shape.required ?? []).filter((key) => !kept.has(key));
  for (const [key, member] of properties.filter(([key]) => missing.includes(key) && !seen.has(key))) {
    report({
      code: "missing-key",
      at: tree.at,
      message: `"${name}" needs "${key}"`,
      hint: `add \`${key}\`: ${describe(member)}`,
    });
  }
  return missing.length === 0 ? { ...tree, value: kept } : undefined;
}

function reportUnknown(key: string, { at }: Tree, shape: Shape, name: string, report: Report): void {
  if (shape.later?.includes(key)) {
    const hint = "remove it: a rule that is not enforced must not look as if it were";
    report({ code: "not-supported-yet", at, message: `"${key}" is not supported yet`, hint });
  } else {
    const hint = suggest(key, Object.keys(shape.properties ?? {}));
    report({ code: "unknown-key", at, message: `"${name}" has no key "${key}"`, hint });
  }
}

/** Variables expand to text, and YAML takes an id for a number, so the schema decides a scalar's type. */
function coerce(shape: Shape, tree: Tree): Tree {
  if (typeof tree.value === "object") return tree;
  const written = tree.written ?? String(tree.value);
  const choice = shape.enum?.find((known) => String(known).toLowerCase() === written.toLowerCase());
  if (choice !== undefined) return { ...tree, value: choice };
  if (shape.type === "string") return { ...tree, value: written };
  if (shape.type === "boolean") return { ...tree, value: BOOLEANS.get(written.toLowerCase()) ?? written };
  const isNumeric = shape.type === "number" || shape.type === "integer";
  return isNumeric && /^\d+(\.\d+)?$/.test(written) ? { ...tree, value: Number(written) } : tree;
}

export function describe(shape: Shape): string {
  if (shape.expected) return shape.expected;
  if (shape.anyOf) return [...new Set(shape.anyOf.map(describe))].join(", or ");
  if (shape.enum) return `one of ${shape.enum.filter((choice) => choice !== "").join(", ")}`;
  return TYPE_NAMES[shape.type ?? ""] ?? "anything";
}

/** It never quotes the value, which may be a secret from a variable. */
function correction(tree: Tree): string {
  const kind = kindOf(tree);
  if (kind === "null" || tree.value === "") return "it is empty here, so fill it in or remove it";
  return kind === "scalar" ? "write it in that form" : `it is ${TYPE_NAMES[kind]} here, so change it`;
}
