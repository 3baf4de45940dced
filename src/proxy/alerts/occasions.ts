import type { ProviderKey } from "#contracts/providers";
import type { WindowedBudget } from "../agents/agent-config.ts";
import type { Breach } from "../budget/refusals.ts";
import { capInWords } from "../budget/refusals.ts";
import type { Provider } from "../providers/provider.ts";
import type { Turn } from "../turn/turn.ts";

export function alertKeyRetired({ proxy }: Turn, { name }: Provider, key: ProviderKey): void {
  const state = key.state === "dead" ? "is **dead**" : `is cooling down until ${key.cooldown_until}`;
  const text = `Key \`${key.id}\` of \`${name}\` ${state} (${key.last_error_reason}).`;
  proxy.alerts.send(`key ${name} ${key.id} ${key.state}`, text);
}

export function alertCapReached({ proxy, agent }: Turn, breach: Breach, budget: WindowedBudget): void {
  const cap = capInWords(breach, budget);
  const effect = budget.behavior === "soft_alert" ? "Its calls still go through." : "Its calls are being refused.";
  const text = `Agent \`${agent.id}\` has reached its cap of ${cap} per ${budget.window}. ${effect}`;
  proxy.alerts.send(`cap ${agent.id} ${cap}`, text);
}
