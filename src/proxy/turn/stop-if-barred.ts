import { DO_NOT_RETRY, ProxyError } from "../proxy-error.ts";
import type { Turn } from "./turn.ts";

/** Stops the turn of an agent that is now quarantined or gone. It is asked before each call to a model or a tool. */
export function stopIfBarred(turn: Turn): void {
  const live = turn.proxy.agents.find(turn.agent.id)?.config;
  if (turn.isStopped || (live && !live.isQuarantined)) return;
  if (live) turn.intervene("quarantined");
  const [code, message] = live
    ? ["quarantined", "this agent is quarantined until an operator releases it"]
    : ["unknown_agent", "agent context not found: its files were removed or are malformed"];
  turn.stop(new ProxyError(403, code, message, { headers: DO_NOT_RETRY }));
}
