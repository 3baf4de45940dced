// What each agent's model last saw. Only the proxy has it, in memory, behind its admin port.
import { isObject } from "#json/values";
import type { Settings } from "../settings.ts";
import { askProxy } from "./ask-proxy.ts";

/** None, if the proxy does not answer: that must not hide the agents themselves. */
export async function agentsWithLiveContext(proxy: Settings["proxy"]): Promise<Set<string>> {
  const reply = await askProxy(proxy, "/internal/context").catch(() => undefined);
  return new Set(isObject(reply) && Array.isArray(reply.agents) ? reply.agents : []);
}

/** Undefined before the agent's first turn since the proxy started. */
export function liveContext(proxy: Settings["proxy"], id: string): Promise<unknown> {
  return askProxy(proxy, `/internal/context/${id}/snapshot`);
}
