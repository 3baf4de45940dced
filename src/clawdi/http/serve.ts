import { UserError } from "#diagnostics/user-error";
import { type Address, drain } from "#serving/listen";
import type { Running } from "#serving/role";
import { messageOf } from "#text/errors";
import { explained } from "../disk-trouble.ts";
import { MCP_ROUTE } from "../mcp/server.ts";
import { POD_ROUTES } from "../pod/routes.ts";
import { Refusal } from "../refusal.ts";
import { SHARE_ROUTE } from "../sessions/share-page.ts";
import { Store } from "../store/store.ts";
import { WALLET_ROUTES } from "../wallet/routes.ts";
import { HEALTH_PATH, publicOrigin } from "./address.ts";
import { OPERATIONS } from "./offered.ts";
import { MAX_BODY_BYTES, operationRoute, type Route } from "./route.ts";

const OPERATION_ROUTES = OPERATIONS.map((operation) => operationRoute(operation));

const HEALTH_ROUTE: Route = { method: "GET", path: HEALTH_PATH, handle: () => Response.json({ ok: true }) };

const ROUTES = [HEALTH_ROUTE, ...POD_ROUTES, MCP_ROUTE, SHARE_ROUTE, ...WALLET_ROUTES, ...OPERATION_ROUTES].map(
  (route) => ({ ...route, pattern: new RegExp(`^${route.path}$`) }),
);

export function serve({ hostname, port }: Address): Running {
  const store = new Store();
  const server = Bun.serve({
    hostname,
    port,
    // A connector may work in silence for minutes.
    idleTimeout: 0,
    maxRequestBodySize: MAX_BODY_BYTES,
    async fetch(request) {
      const response = await route(request, store).catch((error) => failure(explained(error, store.path)));
      // A revoked link must not live on in a cache, nor leak to the sites that a page is left for.
      response.headers.set("cache-control", "no-store");
      response.headers.set("referrer-policy", "no-referrer");
      response.headers.set("x-content-type-options", "nosniff");
      return response;
    },
  });
  return { url: server.url.origin, stop: () => drain(server) };
}

async function route(request: Request, store: Store): Promise<Response> {
  const url = new URL(request.url);
  const found = ROUTES.find(({ pattern }) => pattern.test(url.pathname));
  if (!found) throw new Refusal("not_found", "there is no such route", "check the path, and that versions match");
  if (found.method !== request.method) return new Response(null, { status: 405, headers: { allow: found.method } });
  const parts = found.pattern.exec(url.pathname)?.slice(1) ?? [];
  return found.handle({ request, parts, store, origin: publicOrigin(process.env) ?? url.origin });
}

function failure(error: unknown): Response {
  if (error instanceof Refusal) return error.toResponse();
  if (error instanceof UserError) return new Refusal("unavailable", error.message, error.hint).toResponse();
  console.error(`clawdi: ${messageOf(error)}`);
  return new Refusal("unavailable", "the server failed", "its log has the cause").toResponse();
}
