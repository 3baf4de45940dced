// What each agent's model last saw. Only the proxy has it, in memory, behind its admin port.
import { isObject } from "#contracts/json";
import { directFetch } from "#serving/direct-fetch";
import { messageOf } from "#text/errors";
import { ApiError } from "../http/api-error.ts";
import type { Settings } from "../settings.ts";

const PROXY_CALL_MS = 5000;

/** None, if the proxy does not answer: that must not hide the agents themselves. */
export async function agentsWithLiveContext(proxy: Settings["proxy"]): Promise<Set<string>> {
  const reply = await askProxy(proxy, "/internal/context").catch(() => undefined);
  return new Set(isObject(reply) && Array.isArray(reply.agents) ? reply.agents : []);
}

/** Undefined before the agent's first turn since the proxy started. */
export function liveContext(proxy: Settings["proxy"], id: string): Promise<unknown> {
  return askProxy(proxy, `/internal/context/${id}/snapshot`);
}

async function askProxy({ url, token }: Settings["proxy"], path: string): Promise<unknown> {
  if (!url) throw new ApiError(502, "the proxy cannot be asked: CLAW_CLLAMA_API_URL is not set");
  try {
    const headers = { authorization: `Bearer ${token}` };
    const response = await directFetch(url + path, { headers, signal: AbortSignal.timeout(PROXY_CALL_MS) });
    if (response.status === 404) return undefined;
    if (!response.ok) throw new Error(`status ${response.status}`);
    return await response.json();
  } catch (error) {
    throw new ApiError(502, `the proxy did not answer: ${messageOf(error)}`);
  }
}
