import { messageOf } from "#text/errors";
import type { WindowedBudget } from "../agents/agent-config.ts";
import { alertCapReached } from "../alerts/occasions.ts";
import { badRequest, ProxyError } from "../proxy-error.ts";
import type { Stage, Turn } from "../turn/turn.ts";
import { breachOf, capReached } from "./refusals.ts";

/** Refuses a turn that is already over its cap, before anything is fetched for it. Each call is admitted later. */
export const capSpend: Stage = (turn, next) => {
  const { budget } = turn.config;
  try {
    if (budget instanceof Error) throw budget;
    if (budget) check(turn, budget);
  } catch (error) {
    if (error instanceof ProxyError) throw error;
    cannotCheck(turn, error);
  }
  return next(turn);
};

function check(turn: Turn, budget: WindowedBudget): void {
  const { ledger } = turn.agent;
  const breach = breachOf(budget, ledger.spent.since(Date.now() - budget.windowMs), true);
  if (breach) {
    turn.intervene(breach);
    alertCapReached(turn, breach, budget);
  }
  if (budget.behavior === "soft_alert") return;
  if (breach) throw capReached(breach, budget, ledger);
  if (budget.limit_usd !== undefined) requirePrices(turn);
  turn.cap = budget;
}

/** Under a dollar cap, a model with no price would be free. */
function requirePrices(turn: Turn): void {
  const [chosen] = turn.candidates;
  if (turn.candidates.every(({ price }) => price)) return;
  turn.intervene("unpriced_model");
  turn.candidates = turn.candidates.filter(({ price }) => price);
  if (chosen?.price) return;
  throw badRequest(
    "unpriced_model",
    `"${chosen?.ref}" has no known price, and this agent has a dollar cap: give the pod a price for it`,
  );
}

/** Throws, unless the operator chose to let calls through when the budget cannot be checked. */
export function cannotCheck(turn: Turn, cause: unknown): void {
  turn.intervene("budget_check_unavailable", { error: messageOf(cause) });
  turn.cap = undefined;
  if (turn.proxy.settings.budget.failsOpen) return;
  throw new ProxyError(
    503,
    "budget_check_unavailable",
    "this agent's budget cannot be checked; `claw audit` gives the operator the cause",
  );
}
