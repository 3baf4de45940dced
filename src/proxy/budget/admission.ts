import { messageOf } from "#text/errors";
import type { WindowedBudget } from "../agents/agent-config.ts";
import { alertCapReached } from "../alerts/occasions.ts";
import type { Turn } from "../turn/turn.ts";
import { cannotCheck } from "./cap-spend.ts";
import { type Call, type Charge, mostItCouldCost } from "./charge.ts";
import type { Hold, Ledger } from "./ledger.ts";
import { type Breach, breachOf, capHeldByOthers, capReached } from "./refusals.ts";

/** Ends a call. Without a charge it cost nothing, and does not count as a request. */
export type Settle = (charge: Charge | undefined) => void;

/**
 * Lets one upstream call through while spent plus held is under the cap, and holds what it could cost. So a lone
 * caller is refused exactly at the cap, and a crowd overshoots it by one call at most.
 */
export async function admit(turn: Turn, call: Call): Promise<Settle> {
  const ledger = turn.endpoint.kind === "count" ? undefined : ledgerOf(turn);
  if (!ledger) return (charge) => turn.spend.add(charge);
  const { cap } = turn;
  const requests = turn.spend.calls === 0 ? 1 : 0;
  if (cap) {
    const deadline = performance.now() + turn.proxy.settings.budget.waitMs;
    for (let breach = crowdedOut(turn, cap, ledger); breach; breach = crowdedOut(turn, cap, ledger)) {
      const left = deadline - performance.now();
      if (left <= 0) throw refuse(turn, capHeldByOthers(breach, cap, ledger));
      await turn.wait(ledger.nextSettlement(), left);
    }
  }
  // No `await` may come between the check and the hold.
  const hold = holdFor(turn, ledger, cap?.limit_usd === undefined ? 0 : mostItCouldCost(turn, call), requests);
  call.startedAt = performance.now();
  return (charge) => {
    turn.spend.add(charge);
    const unpriced = charge && charge.nanos === undefined ? requests : 0;
    try {
      ledger.settle(hold, { nanos: charge?.nanos ?? 0, requests: charge ? requests : 0, unpriced });
    } catch (error) {
      turn.intervene("budget_check_unavailable", { error: messageOf(error) });
    }
  };
}

/** An agent with no cap is metered too, so that a cap set later counts what came before it. */
function ledgerOf(turn: Turn): Ledger | undefined {
  try {
    return turn.agent.ledger;
  } catch {
    // With a cap, the turn has been refused already.
    return undefined;
  }
}

/** The cap that only other calls' holds fill. One that is really reached is thrown. */
function crowdedOut(turn: Turn, cap: WindowedBudget, ledger: Ledger): Breach | undefined {
  const isNewRequest = turn.spend.calls === 0;
  const spent = ledger.spent.since(Date.now() - cap.windowMs);
  const reached = breachOf(cap, spent, isNewRequest);
  if (reached) {
    alertCapReached(turn, reached, cap);
    throw refuse(turn, capReached(reached, cap, ledger));
  }
  const { nanos, requests } = ledger.held;
  return breachOf(cap, { ...spent, nanos: spent.nanos + nanos, requests: spent.requests + requests }, isNewRequest);
}

function holdFor(turn: Turn, ledger: Ledger, nanos: number, requests: number): Hold {
  try {
    return ledger.hold(nanos, requests, turn.cap !== undefined);
  } catch (error) {
    cannotCheck(turn, error);
    return ledger.hold(nanos, requests, false);
  }
}

function refuse<Refusal extends { code: string }>(turn: Turn, refusal: Refusal): Refusal {
  turn.intervene(refusal.code);
  return refusal;
}
