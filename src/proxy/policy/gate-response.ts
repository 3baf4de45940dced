import { ResponseVerdict } from "#contracts/policy";
import { type JsonObject, parseObject } from "#json/values";
import type { Answer, Turn } from "../turn/turn.ts";
import type { HeaderMap } from "../upstream/headers.ts";
import { ask, obey, tell, underPolicy } from "./evaluator.ts";

/** Lets the evaluator refuse or replace an answer. A stream is put to it before its first byte, so without a body. */
export const gateResponse = underPolicy(async (turn, next) => {
  let wasGated = false;
  turn.beforeStream = async (headers) => {
    turn.beforeStream = undefined;
    wasGated = true;
    const verdict = await ask(turn, "gate-response", exchangeOf(turn, headers), ResponseVerdict);
    obey(turn, verdict);
    if (verdict?.verdict === "amend") cannotObey(turn, "a stream cannot be amended");
  };
  const given = await next(turn);
  const answer = wasGated ? given : await gateWhole(turn, given);
  tell(turn, "score", exchangeOf(turn, answer.headers, answer.bytes));
  return answer;
});

async function gateWhole(turn: Turn, answer: Answer): Promise<Answer> {
  const verdict = await ask(turn, "gate-response", exchangeOf(turn, answer.headers, answer.bytes), ResponseVerdict);
  obey(turn, verdict);
  if (verdict?.verdict !== "amend") return answer;

  const { amended_body = "" } = verdict;
  const text = typeof amended_body === "string" ? amended_body : JSON.stringify(amended_body);
  const json = parseObject(text);
  if (json) {
    turn.intervene("policy_amended");
    return { ...answer, json, bytes: Buffer.from(text) };
  }
  cannotObey(turn, "amended_body is not a JSON object");
  return answer;
}

/** An answer that the evaluator wanted changed must not go out as it is, unless the gate is set to fail open. */
function cannotObey(turn: Turn, cause: string): void {
  turn.intervene("policy_unavailable", { error: `gate-response: ${cause}` });
  obey(turn, undefined);
}

function exchangeOf({ called, request }: Turn, headers: HeaderMap, body?: Buffer): JsonObject {
  return {
    request_body: (called?.request ?? request).toBytes().toString(),
    response_body: body?.toString(),
    response_status: 200,
    response_header: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]])),
  };
}
