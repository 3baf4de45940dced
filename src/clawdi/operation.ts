// Everything that clawdi does to its database is an operation. The command line, HTTP and MCP are three ways to call one.
import type { Static, TSchema } from "typebox";
import { checked } from "#contracts/check";
import { dig, objectsIn } from "#contracts/json";
import { messageOf } from "#text/errors";
import { type Caller, requireScopes, type Scope } from "./access/caller.ts";
import { explained } from "./disk-trouble.ts";
import { Refusal } from "./refusal.ts";
import type { Store } from "./store/store.ts";

export interface Context {
  store: Store;
  caller: Caller;
  /** Where browsers reach the server, for links. */
  origin: string;
}

export interface Operation<Input extends TSchema = TSchema, Output = unknown> {
  name: string;
  scopes: readonly Scope[];
  input: Input;
  /** The output must survive JSON. */
  run(input: Static<Input>, context: Context): Output | Promise<Output>;
}

/** Performs an operation, here or on a server. */
export type Call = <Input extends TSchema, Output>(
  operation: Operation<Input, Output>,
  input: Static<Input>,
) => Promise<Output>;

export function operation<Input extends TSchema, Output>(
  definition: Operation<Input, Output>,
): Operation<Input, Output> {
  return definition;
}

/** Calls operations on the local database, each after checking the caller's scopes and then the input. */
export function callAs(context: Context): Call {
  return async ({ name, scopes, input: schema, run }, input) => {
    requireScopes(context.caller, scopes);
    try {
      return await run(accepted(schema, input, name), context);
    } catch (error) {
      throw explained(error, context.store.path);
    }
  };
}

export function accepted<Schema extends TSchema>(schema: Schema, input: unknown, place: string): Static<Schema> {
  try {
    return checked(schema, input, place);
  } catch (error) {
    const message = messageOf(error)
      .replace(/match pattern "(.*)"$/, (whole, pattern: string) => inWords(schema, pattern) ?? whole)
      .replace(/not have fewer than 1 characters$/, "not be blank");
    throw new Refusal("invalid", message, "correct it and try again");
  }
}

/** A field with a pattern says what it means in `expected`, unless it is only that text may not be blank. */
function inWords(schema: TSchema, pattern: string): string | undefined {
  const field = objectsIn(Object.values(dig(schema, "properties") ?? {})).find((one) => one.pattern === pattern);
  if (field?.expected) return `be ${field.expected}`;
  return pattern === "\\S" ? "not be blank" : undefined;
}
