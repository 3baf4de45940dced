import type { JsonObject } from "#json/values";
import type { ProxyError } from "../proxy-error.ts";

const TYPES: Record<number, string> = { 401: "authentication_error", 403: "permission_error", 429: "rate_limit_error" };

export function errorType({ status, extras }: ProxyError): string {
  return extras.type ?? TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
}

/** Anthropic's error body is this one with `type: "error"` added. */
export function errorBody(error: ProxyError): JsonObject {
  return { error: { message: error.message, type: errorType(error), code: error.code }, ...error.extras.fields };
}
