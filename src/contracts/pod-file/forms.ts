// The building blocks of the pod file's schemas. Beyond JSON Schema, a schema here may carry:
//   expected   what a valid value looks like, for error messages
//   spellings  other names of a key
//   later      keys that are known, and not supported yet
//   unquoted   that a string may be written as a number or a boolean, and keeps its exact characters
import Type, {
  type TArray,
  type TNull,
  type TObject,
  type TPartial,
  type TProperties,
  type TSchema,
  type TSchemaOptions,
  type TString,
  type TUnion,
} from "typebox";
import { LONGEST_WAIT_MS } from "../duration.ts";

/** An object that refuses unknown keys: a misspelt cap must not mean no cap. */
export function Closed<Keys extends TProperties>(keys: Keys, options: TSchemaOptions = {}): TObject<Keys> {
  return Type.Object(keys, { additionalProperties: false, ...options });
}

/** A closed object whose keys are all optional. */
export function Options<Keys extends TProperties>(keys: Keys, options: TSchemaOptions = {}): TPartial<TObject<Keys>> {
  return Type.Partial(Type.Object(keys), { additionalProperties: false, ...options });
}

export function Text(description?: string, options: TSchemaOptions = {}): TString {
  return Type.String({ pattern: "\\S", expected: "some text", description, ...options });
}

export function Id(description?: string): TString {
  return Text(description, { unquoted: true, expected: "an id" });
}

export function Name(description?: string): TString {
  return Text(description, {
    pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*$",
    expected: "a name of letters, digits, `-`, `_` and `.`",
  });
}

export function Positive(description: string, options: TSchemaOptions = {}): Type.TInteger {
  return Type.Integer({ minimum: 1, expected: "a whole number above 0", description, ...options });
}

export function Timeout(description: string, options: TSchemaOptions = {}): Type.TInteger {
  const expected = `milliseconds from 1 to ${LONGEST_WAIT_MS}, which is a day`;
  return Positive(description, { maximum: LONGEST_WAIT_MS, expected, ...options });
}

export function OneOrMany<Item extends TSchema>(item: Item, description?: string): TUnion<[Item, TArray<Item>]> {
  return Type.Union([item, Type.Array(item)], { description });
}

/** `null` opts a service out of the pod's default. */
export function OrNull<Value extends TSchema>(value: Value, description: string): TUnion<[Value, TNull]> {
  return Type.Union([value, Type.Null()], { description });
}
