// Valid JSON Schema that a model provider refuses all the same. One such tool fails the agent's every request.
import { isObject, type JsonObject, objectOf } from "#json/values";
import type { Path } from "#pod/tree";

type Fault = [path: Path, fault: string];

const NOT_AT_THE_ROOT = ["anyOf", "oneOf", "allOf", "not", "enum"];
const ARGUMENT_NAME = /^[A-Za-z0-9_.-]{1,64}$/;
const TYPES: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];

export function* schemaFaults(schema: JsonObject): Iterable<Fault> {
  for (const keyword of NOT_AT_THE_ROOT) {
    if (keyword in schema) yield [[keyword], `its schema has "${keyword}" at the root`];
  }
  for (const name of Object.keys(objectOf(schema.properties))) {
    if (!ARGUMENT_NAME.test(name)) {
      yield [["properties", name], `the argument "${name}" is not 1 to 64 letters, digits, "_", "." and "-"`];
    }
  }
  yield* nestedFaults(schema, []);
}

function* nestedFaults(schema: unknown, path: Path): Iterable<Fault> {
  if (!isObject(schema)) return;
  const types = [schema.type ?? []].flat();
  for (const type of types) if (!TYPES.includes(type)) yield [[...path, "type"], `there is no type "${type}"`];
  if (types.includes("array") && !schema.items && !schema.prefixItems) yield [path, 'an array has no "items"'];
  if ("required" in schema && !Array.isArray(schema.required)) {
    yield [[...path, "required"], '"required" is not a list of names'];
  }

  for (const keyword of ["items", "additionalProperties"]) yield* nestedFaults(schema[keyword], [...path, keyword]);
  for (const keyword of ["properties", "$defs", "definitions", "anyOf", "oneOf", "allOf"]) {
    const members = schema[keyword];
    const keyed = Array.isArray(members) ? members.entries() : Object.entries(objectOf(members));
    for (const [key, member] of keyed) yield* nestedFaults(member, [...path, keyword, key]);
  }
}
