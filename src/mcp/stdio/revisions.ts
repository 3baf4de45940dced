// MCP has two families of revisions. The older ones open with `initialize`; in the stateless one, every request
// carries an envelope in its `_meta` that says who is asking.
import type { JsonObject } from "#json/values";
import { metaOf } from "./json-rpc.ts";

export const STATELESS_REVISION = "2026-07-28";
/** Newest first. */
export const HANDSHAKE_REVISIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

export const META_KEYS = {
  revision: "io.modelcontextprotocol/protocolVersion",
  clientInfo: "io.modelcontextprotocol/clientInfo",
  clientCapabilities: "io.modelcontextprotocol/clientCapabilities",
  logLevel: "io.modelcontextprotocol/logLevel",
  serverInfo: "io.modelcontextprotocol/serverInfo",
} as const;

const CACHEABLE = /^(server\/discover|resources\/read|(tools|prompts|resources|resources\/templates)\/list)$/;

/** An envelope that is already there is kept. */
export function withEnvelope(params: JsonObject | undefined, clientInfo: JsonObject): JsonObject {
  const envelope = {
    [META_KEYS.revision]: STATELESS_REVISION,
    [META_KEYS.clientInfo]: clientInfo,
    [META_KEYS.clientCapabilities]: {},
  };
  return { ...params, _meta: { ...envelope, ...metaOf(params) } };
}

export function withoutEnvelope(params: JsonObject | undefined): JsonObject | undefined {
  if (params?._meta === undefined) return params;
  const envelopeKeys: string[] = Object.values(META_KEYS);
  const kept = Object.entries(metaOf(params)).filter(([key]) => !envelopeKeys.includes(key));
  return { ...params, _meta: kept.length > 0 ? Object.fromEntries(kept) : undefined };
}

/** Adds what the stateless revision requires of a result, where the server has not. */
export function asStatelessResult(method: string, result: JsonObject, serverInfo: unknown): JsonObject {
  return {
    resultType: "complete",
    ...(CACHEABLE.test(method) && { ttlMs: 0, cacheScope: "private" }),
    ...result,
    _meta: { [META_KEYS.serverInfo]: serverInfo, ...metaOf(result) },
  };
}
