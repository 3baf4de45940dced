// Live overrides of what the pod gave an agent. The proxy reads them within half a second.
import { join } from "node:path";
import { AgentMetadata, type Budget } from "#contracts/agent-files";
import { parseDuration } from "#contracts/duration";
import { BudgetRequest, RestrictRequest } from "#contracts/fleet-requests";
import { requireJson } from "#files/read";
import { messageOf } from "#text/errors";
import type { ApiState } from "../api-state.ts";
import { ApiError } from "../http/api-error.ts";
import type { Call } from "../http/call.ts";

/** Fields that are left out keep their values. The reply has the budget that now holds. */
export async function setBudget(call: Call, api: ApiState): Promise<object> {
  const { claw_id, ...changes } = await call.body(BudgetRequest);
  const { name, metadata } = governedAgent(claw_id, call, api);
  const override = { ...storedOverride(name, api), ...changes };
  const budget: Partial<Budget> = { ...metadata.budget, ...override };

  if (Object.keys(changes).length === 0 || !(budget.limit_usd || budget.max_requests))
    throw new ApiError(400, "give limit_usd, max_requests or both");
  if (!parseDuration(budget.window ?? "")) throw new ApiError(400, "give a window longer than zero, such as 24h");
  api.overrides.write(name, "budget", override);
  return { claw_id, budget };
}

export async function restrictModels(call: Call, api: ApiState): Promise<object> {
  const { claw_id, allowed_models } = await call.body(RestrictRequest);
  const { name, metadata } = governedAgent(claw_id, call, api);
  const granted = new Set(metadata.model_policy?.allowed?.map(({ ref }) => ref));

  const stranger = allowed_models.find((ref) => granted.size > 0 && !granted.has(ref));
  if (stranger) throw new ApiError(400, `the pod gives "${name}" ${[...granted].join(", ")}, and not ${stranger}`);
  api.overrides.write(name, "model-restrict", { allowed_models });
  return { claw_id, model_restrict: { allowed_models } };
}

/** Writing over one that cannot be read could raise a cap that the caller never named. */
function storedOverride(name: string, { overrides }: ApiState): Partial<Budget> {
  try {
    return overrides.budget(name);
  } catch (error) {
    const wayOut = `an operator removes it with \`claw release ${name} --limits\``;
    throw new ApiError(409, `the budget override of "${name}" is damaged (${messageOf(error)}); ${wayOut}`);
  }
}

/** An agent may not even lower its own limits: the override would outlast a still lower one from the operator. */
function governedAgent(id: string, call: Call, api: ApiState): { name: string; metadata: AgentMetadata } {
  const { caller } = call;
  const agent = call.agent(id, api.roster.proxied, "claw_ids");
  if (caller.is(agent) && !caller.may("fleet.govern_self"))
    throw new ApiError(403, `"${caller.name}" may not change its own limits: that takes the verb fleet.govern_self`);
  const metadata = requireJson(AgentMetadata, join(api.settings.contextRoot, agent.name, "metadata.json"));
  return { name: agent.name, metadata };
}
