import { type JsonObject, objectOf } from "#json/values";
import type { RunnerAgent } from "../driver.ts";

/** A copy of `config` with `CONFIGURE` lines applied in order. A missing parent is made on the way. */
export function withSettings(config: JsonObject, settings: RunnerAgent["settings"]): JsonObject {
  return settings.reduce((result, { path, value }) => withValue(result, path, value), config);
}

function withValue(parent: unknown, [key = "", ...rest]: string[], value: unknown): JsonObject {
  const object = objectOf(parent);
  return { ...object, [key]: rest.length === 0 ? value : withValue(object[key], rest, value) };
}
