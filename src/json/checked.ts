import type { Static, TSchema } from "typebox";
import { Check, Errors } from "typebox/schema";

/** Returns `value` with its schema's type, or throws an error that names `place` and the first wrong field. */
export function checked<Schema extends TSchema>(schema: Schema, value: unknown, place: string): Static<Schema> {
  if (Check(schema, value)) return value as Static<Schema>;
  const [, [first]] = Errors(schema, value);
  const field = first?.instancePath.slice(1).replaceAll("/", ".") || "the top level";
  throw new Error(`${place}: ${field} ${first?.message}`);
}
