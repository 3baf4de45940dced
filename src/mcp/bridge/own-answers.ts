// What would change the server for all of its clients, or show one what another did, never reaches it.
import { isObject, type JsonObject } from "#json/values";
import type { Connection } from "../stdio/connect.ts";
import { type Call, ERROR_CODES, failure, type Outcome } from "../stdio/json-rpc.ts";
import { HANDSHAKE_REVISIONS, STATELESS_REVISION } from "../stdio/revisions.ts";

/** The bridge's answer to a call; undefined for one that is the server's to answer. */
export function ownAnswer({ method, params }: Call, server: Connection): Outcome | undefined {
  switch (method) {
    case "initialize": {
      const protocolVersion = agreeOn(params?.protocolVersion, server);
      return { result: { protocolVersion, serverInfo: server.serverInfo, ...offerOf(server) } };
    }
    case "server/discover":
      return { result: { supportedVersions: [STATELESS_REVISION], ...offerOf(server) } };
    case "logging/setLevel":
      return { result: {} };
    case "ping":
      return server.revision === STATELESS_REVISION ? { result: {} } : undefined;
    default:
      return /^(tasks\/|subscriptions\/|resources\/(un)?subscribe$)/.test(method)
        ? failure(ERROR_CODES.methodNotFound, `${method} is not served by a shared server`)
        : undefined;
  }
}

function agreeOn(wanted: unknown, server: Connection): string | undefined {
  const isKnown = (revision: unknown): revision is string => HANDSHAKE_REVISIONS.some((known) => known === revision);
  return [wanted, server.revision].find(isKnown) ?? HANDSHAKE_REVISIONS[0];
}

/** Nothing is pushed to clients, so they must not be promised news of a change. */
function offerOf({ capabilities, instructions }: Connection): JsonObject {
  const { tasks: _tasks, logging: _logging, ...offered } = capabilities;
  for (const feature of ["tools", "prompts", "resources"]) {
    if (isObject(offered[feature])) offered[feature] = {};
  }
  return { capabilities: offered, instructions };
}
