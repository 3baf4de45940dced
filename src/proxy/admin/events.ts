import type { JsonObject } from "#contracts/json";
import type { ProviderKey } from "#contracts/providers";
import type { Agent } from "../agents/agent.ts";
import { toUsd } from "../budget/timeline.ts";
import type { Provider } from "../providers/provider.ts";
import type { ProxyState } from "../proxy-state.ts";
import { modelReport, sumOf } from "./cost-report.ts";
import type { ModelCosts } from "./costs.ts";

const EVERY_MS = 3000;
/** Of a shorter key, eight characters would be too much to show. */
const SHORTEST_HINTED_KEY = 16;

/** `/events`: the state of costs and keys, at once and then every three seconds. */
export function serveEvents(proxy: ProxyState): Response {
  let isFirst = true;
  // Pulled rather than pushed, so that nothing piles up for a reader that has stalled.
  const stream = new ReadableStream({
    async pull(controller) {
      if (!isFirst) await Bun.sleep(EVERY_MS);
      isFirst = false;
      controller.enqueue(`data: ${JSON.stringify(stateOf(proxy))}\n\n`);
    },
  });
  return new Response(stream, { headers: { "content-type": "text/event-stream" } });
}

function stateOf({ settings, agents, providers }: ProxyState): JsonObject {
  const all = agents.all();
  const rows = all.flatMap(({ costs }) => costs.rows());
  const gapsOf = ({ id, costs }: Agent): JsonObject[] =>
    costs.rows().flatMap((row) => (row.unpriced > 0 ? { agentId: id, ...modelState(row) } : []));
  return {
    podName: settings.pod || undefined,
    totalCostUSD: toUsd(sumOf(rows, "nanos")),
    totalRequests: sumOf(rows, "requests"),
    totalTokens: sumOf(rows, "input") + sumOf(rows, "output"),
    unpricedRequests: sumOf(rows, "unpriced"),
    providers: [...providers.byName.values()].filter(({ isConfigured }) => isConfigured).map(providerState),
    pricingGaps: all.flatMap(gapsOf),
    agents: all.map(agentState),
  };
}

function agentState({ id, config, costs }: Agent): JsonObject {
  const rows = costs.rows();
  return {
    agentId: id,
    service: config.metadata.service,
    type: config.metadata.type,
    totalRequests: sumOf(rows, "requests"),
    totalCostUSD: toUsd(sumOf(rows, "nanos")),
    totalTokensIn: sumOf(rows, "input"),
    totalTokensOut: sumOf(rows, "output"),
    models: rows.map(modelState),
  };
}

function modelState(row: ModelCosts): JsonObject {
  const report = modelReport(row);
  return {
    provider: row.provider,
    model: row.model,
    requests: row.requests,
    tokensIn: row.input,
    tokensOut: row.output,
    costUSD: report.cost_usd,
    pricedRequests: report.priced_requests,
    unpricedRequests: row.unpriced,
    pricingStatus: report.pricing_status,
  };
}

function providerState(provider: Provider): JsonObject {
  const { name, url, auth, entry } = provider;
  const keys = entry.keys.map(keyState);
  const inUse = provider.pickKey([]);
  const count = (state: string): number => keys.filter((key) => key.state === state).length;
  return {
    name,
    // A URL's user and query can hold a key.
    baseURL: url.origin + url.pathname,
    auth,
    maskedKey: inUse ? masked(inUse.secret) : "",
    activeKeyID: inUse?.id ?? "",
    readyCount: count("ready"),
    cooldownCount: count("cooldown"),
    deadCount: count("dead"),
    keys,
  };
}

function keyState(key: ProviderKey): JsonObject {
  const hasCooled = key.state === "cooldown" && !(Date.parse(key.cooldown_until ?? "") > Date.now());
  return {
    id: key.id,
    label: key.label ?? "",
    source: key.source ?? "",
    state: hasCooled ? "ready" : key.state || "ready",
    cooldownUntil: key.cooldown_until ?? "",
    lastErrorCode: key.last_error_code ?? 0,
    lastErrorAt: key.last_error_at ?? "",
    maskedSecret: masked(key.secret),
  };
}

function masked(secret: string): string {
  return secret.length < SHORTEST_HINTED_KEY ? "****" : `${secret.slice(0, 4)}...${secret.slice(-4)}`;
}
