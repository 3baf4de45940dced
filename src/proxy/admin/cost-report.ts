import type { Agent } from "../agents/agent.ts";
import { toUsd } from "../budget/timeline.ts";
import type { ModelCosts } from "./costs.ts";

export interface ModelReport {
  provider: string;
  model: string;
  input_tokens: number;
  output_tokens: number;
  cached_tokens: number;
  cost_usd: number;
  requests: number;
  priced_requests: number;
  unpriced_requests: number;
  pricing_status: "priced" | "unpriced" | "partial";
}

interface Totals {
  total_cost_usd: number;
  total_requests: number;
  unpriced_requests: number;
}

export interface CostReport extends Totals {
  agents: Record<string, Totals & { models: ModelReport[] }>;
}

/** The body of `/costs/api`. It leaves out agents that have made no call. */
export function costReport(agents: Agent[]): CostReport {
  const spenders = agents.map(({ id, costs }) => ({ id, rows: costs.rows() })).filter(({ rows }) => rows.length > 0);
  const reports = spenders.map(({ id, rows }) => [id, { ...totalsOf(rows), models: rows.map(modelReport) }]);
  return { ...totalsOf(spenders.flatMap(({ rows }) => rows)), agents: Object.fromEntries(reports) };
}

export function sumOf(rows: ModelCosts[], field: Exclude<keyof ModelCosts, "provider" | "model">): number {
  return rows.reduce((sum, row) => sum + row[field], 0);
}

export function modelReport({ provider, model, requests, unpriced, ...used }: ModelCosts): ModelReport {
  return {
    provider,
    model,
    input_tokens: used.input,
    output_tokens: used.output,
    cached_tokens: used.cached,
    cost_usd: toUsd(used.nanos),
    requests,
    priced_requests: requests - unpriced,
    unpriced_requests: unpriced,
    pricing_status: unpriced === 0 ? "priced" : unpriced === requests ? "unpriced" : "partial",
  };
}

function totalsOf(rows: ModelCosts[]): Totals {
  return {
    total_cost_usd: toUsd(sumOf(rows, "nanos")),
    total_requests: sumOf(rows, "requests"),
    unpriced_requests: sumOf(rows, "unpriced"),
  };
}
