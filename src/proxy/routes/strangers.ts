import { AGENT_ID } from "#contracts/agent-files";
import { tokenOf } from "../agents/agents.ts";
import type { ProxyError } from "../proxy-error.ts";
import type { ProxyState } from "../proxy-state.ts";

const EVENTS_PER_SECOND = 20;

let second = 0;
let count = 0;

/** Audits a refused token, under no agent's name since anyone can claim one, and too slowly to fill the disk. */
export function auditStranger(proxy: ProxyState, headers: Headers, error: ProxyError): void {
  const now = Math.floor(Date.now() / 1000);
  count = now === second ? count + 1 : 1;
  second = now;
  if (count > EVENTS_PER_SECOND) return;
  // Only the id of a real agent is repeated: anything else may be half of somebody's secret.
  const [claimed = ""] = tokenOf(headers)?.split(":") ?? [];
  const claimed_id = AGENT_ID.test(claimed) && error.code === "wrong_secret" ? claimed : undefined;
  proxy.audit.emit("error", { status_code: error.status, latency_ms: 0, error: error.message, claimed_id });
}
