import type { Server } from "bun";
import type { Agent } from "../agents/agent.ts";
import { asProxyError, type ProxyError } from "../proxy-error.ts";
import type { ProxyState } from "../proxy-state.ts";
import { errorResponse } from "../routes/error-response.ts";
import type { Endpoint } from "../routing/endpoints.ts";
import { hangUp } from "../upstream/failures.ts";
import { Client } from "./client.ts";
import { PIPELINES } from "./pipeline.ts";
import { type Answer, Turn } from "./turn.ts";

/** Turns that have not ended. One can outlast its connection, while it settles and is recorded. */
export const turnsUnderWay = new Set<Promise<void>>();

/** Runs a turn. The response comes as soon as there is anything to send, which for a stream is long before the end. */
export function serveTurn(
  proxy: ProxyState,
  agent: Agent,
  endpoint: Endpoint,
  http: Request,
  query: string,
  server: Server<undefined>,
): Promise<Response> {
  const client = new Client(proxy.settings.timeouts, (seconds) => server.timeout(http, seconds));
  const turn = new Turn(proxy, agent, endpoint, http, query, client);
  const flood = agent.load.floodRefusal(turn.startedAt);
  if (flood) return Promise.resolve(errorResponse(flood, endpoint.dialect));
  const refused = agent.load.takeTurnedAway();
  if (refused > 0) turn.audit("intervention", { intervention: "request_flood", refused });

  turn.spans = proxy.tracing?.begin(turn);
  http.signal.onabort = () => turn.stop(hangUp());
  const ended = PIPELINES[endpoint.kind](turn)
    .then((answer) => deliver(turn, answer))
    .catch((error) => deliverFailure(turn, asProxyError(error)))
    .catch(console.error)
    .finally(() => {
      turnsUnderWay.delete(ended);
      agent.load.release(turn.reservedBytes);
      if (turn.spend.calls === 0 || endpoint.kind === "count") agent.load.noteFreeCall();
    });
  turnsUnderWay.add(ended);
  return client.response;
}

function deliver({ client, relay }: Turn, { json, bytes, headers }: Answer): void {
  if (relay) client.endStream(relay.close(json));
  else client.sendWhole(bytes, headers);
}

function deliverFailure({ client, relay, dialect }: Turn, error: ProxyError): void {
  if (relay && client.isStreaming) client.endStream(relay.fail(error));
  else client.sendFailure(errorResponse(error, dialect));
}
