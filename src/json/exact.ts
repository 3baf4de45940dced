import { isObject, type JsonObject } from "./values.ts";

// Source-text access is standard JavaScript that TypeScript's library does not describe yet.
interface ExactJson {
  parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
  rawJSON(text: string): object;
  isRawJSON(value: unknown): value is { rawJSON: string };
}
const exact = JSON as unknown as ExactJson;

const LONG_NUMBER = /\d[\d.]{15}/;

/**
 * Like `JSON.parse`, but a number too long for a double, such as a 64-bit id, becomes an opaque value that
 * `JSON.stringify` writes back digit for digit.
 */
export function parseExact(text: string): unknown {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return exact.parse(text, (_, value, { source = "" }) =>
    typeof value === "number" && LONG_NUMBER.test(source) && String(value) !== source ? exact.rawJSON(source) : value,
  );
}

/** The object that `text` holds, read the same way; undefined if it is broken or holds anything else. */
export function parseExactObject(text: string): JsonObject | undefined {
  try {
    const value = parseExact(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function isExactNumber(value: unknown): boolean {
  return exact.isRawJSON(value);
}
