import { parseObject } from "#json/values";
import { failureOf } from "../dialects/content.ts";
import type { KeyFault } from "./provider.ts";

const DEFAULT_COOLDOWN_SECONDS = 10;
const LONGEST_COOLDOWN_SECONDS = 60;

const OUT_OF_CREDIT = /insufficient_quota|exceeded your current quota|billing/i;
const ABOUT_THE_KEY = /api.?key|key limit|credential|authenticat|credit|suspended|deactivated|disabled/i;
/** An agent can provoke these at will, and the key is shared with the whole pod. */
const ABOUT_THE_REQUEST =
  /moderation|flagged|content.?(policy|filter)|guardrail|safety|scope|max_tokens|too large|model/i;

/** What a refusal says about the key that was used; undefined if it is about the request. */
export function keyFaultOf(status: number, body: string, retryAfter: string | undefined): KeyFault | undefined {
  const { type, message } = failureOf(parseObject(body)?.error ?? body);
  const reason = `${type} ${message}`;
  if (status === 429) {
    // OpenAI's ordinary rate limit points at the billing page too.
    if (OUT_OF_CREDIT.test(reason) && !/rate.?limit reached/i.test(reason)) return { state: "dead", status };
    if (/too large/i.test(reason)) return undefined;
    const asked = /^\d+(\.\d+)?$/.test(retryAfter ?? "") ? Number(retryAfter) : DEFAULT_COOLDOWN_SECONDS;
    return { state: "cooldown", status, seconds: Math.min(asked, LONGEST_COOLDOWN_SECONDS) };
  }
  const blamesKey = status === 401 || status === 402 || (status === 403 && ABOUT_THE_KEY.test(reason));
  return blamesKey && !ABOUT_THE_REQUEST.test(reason) ? { state: "dead", status } : undefined;
}
