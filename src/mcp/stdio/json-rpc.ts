import { type JsonObject, objectOf } from "#json/values";

export const ERROR_CODES = {
  parse: -32_700,
  invalidRequest: -32_600,
  methodNotFound: -32_601,
  unavailable: -32_000,
  unknownSession: -32_001,
  headerMismatch: -32_020,
  unsupportedVersion: -32_022,
} as const;

export interface Call {
  method: string;
  params?: JsonObject;
}

/** A reply without its id. */
export type Outcome = { result: JsonObject; error?: undefined } | { result?: undefined; error: JsonObject };

export function failure(code: number, message: string, data?: JsonObject): Outcome {
  return { error: { code, message, data } };
}

export function reply(id: unknown, outcome: Outcome): JsonObject {
  return { jsonrpc: "2.0", id, ...outcome };
}

export function metaOf(params: JsonObject | undefined): JsonObject {
  return objectOf(params?._meta);
}
