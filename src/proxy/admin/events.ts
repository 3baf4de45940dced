import type { JsonObject } from "#json/values";
import type { Agent } from "../agents/agent.ts";
import { toUsd } from "../budget/timeline.ts";
import type { ProxyState } from "../proxy-state.ts";
import { modelReport, sumOf } from "./cost-report.ts";
import type { ModelCosts } from "./costs.ts";
import { providerStates } from "./provider-states.ts";

const EVERY_MS = 3000;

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
    providers: providerStates(providers),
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
