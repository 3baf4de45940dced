import { readFileSync } from "node:fs";
import type { Static, TSchema } from "typebox";
import { checked } from "#json/checked";
import { codeOf } from "#text/errors";

const utf8 = new TextDecoder();

export function isMissing(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR"].includes(codeOf(error));
}

/** A file's text without its byte-order mark; undefined if there is no such file. Other failures throw. */
export function readText(path: string): string | undefined {
  try {
    return utf8.decode(readFileSync(path));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** A JSON file checked against its schema; undefined if there is no such file. Errors name the file. */
export function readJson<Schema extends TSchema>(schema: Schema, path: string): Static<Schema> | undefined {
  return parseJson(schema, path, readText(path));
}

/** The same, for a file that has to be there. */
export function requireJson<Schema extends TSchema>(schema: Schema, path: string): Static<Schema> {
  const value = readJson(schema, path);
  if (value === undefined) throw new Error(`${path}: there is no such file`);
  return value;
}

/** The same, for a file that was already read. */
export function parseJson<Schema extends TSchema>(
  schema: Schema,
  path: string,
  text?: string,
): Static<Schema> | undefined {
  if (text === undefined) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The parser's own message can quote the file, and these files hold secrets.
    throw new Error(`${path}: not valid JSON`);
  }
  return checked(schema, value, path);
}
