import { RequestVerdict } from "#contracts/policy";
import { parseExact } from "#json/exact";
import { ask, obey, underPolicy } from "./evaluator.ts";

/** Lets the evaluator refuse a turn, or narrow its managed tools, before anything is spent on it. */
export const gateRequest = underPolicy(async (turn, next) => {
  const request = parseExact(turn.original.toBytes().toString());
  const answer = await ask(turn, "gate-request", { request }, RequestVerdict);
  obey(turn, answer);
  const filter = answer?.tool_filter;
  if (filter && turn.tools) {
    const named = new Set(filter.tools);
    const tools = turn.tools.tools.filter(({ name }) => named.has(name) === (filter.mode === "allow_list"));
    turn.tools = { ...turn.tools, tools };
  }
  return next(turn);
});
