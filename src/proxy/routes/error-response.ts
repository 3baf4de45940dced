import type { Dialect } from "../dialects/dialect.ts";
import type { ProxyError } from "../proxy-error.ts";
import { ProviderRefusal } from "../upstream/failures.ts";

export function errorResponse(error: ProxyError, dialect: Dialect): Response {
  const { status } = error;
  if (error instanceof ProviderRefusal) return new Response(error.body, { status, headers: error.headers });
  return Response.json(dialect.errorBody(error), { status, headers: error.extras.headers });
}
