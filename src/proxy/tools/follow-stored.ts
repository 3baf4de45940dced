import { textOf } from "#json/values";
import { keyOfText } from "../request/conversation.ts";
import type { Answer, Stage, Turn } from "../turn/turn.ts";

/**
 * Lets a runner go on from a response that the provider stored. Each hidden round is a response of its own there, and
 * only the last holds the whole turn, while a stream is known to its client by the id of the first.
 */
export const followStored: Stage = (turn, next) => {
  const { previousField } = turn.dialect.requests;
  if (!previousField) return next(turn);
  goOnFromLastRound(turn, previousField);
  return turn.toolbox ? next(turn).then((answer) => noteLastRound(turn, answer)) : next(turn);
};

function goOnFromLastRound({ request, agent }: Turn, field: string): void {
  const named = textOf(request.get(field));
  const [sequel] = (named && agent.overlay.at(keyOfText(named))) || [];
  if (!sequel?.storedAs) return;
  request.set(field, sequel.storedAs);
  request.messages = [...sequel.hidden, ...request.messages];
}

function noteLastRound({ agent, hidden, hiddenReplyIds, isStream, request }: Turn, answer: Answer): Answer {
  const [first] = hiddenReplyIds;
  const last = textOf(answer.json.id);
  if (!first || !last || request.get("store") === false) return answer;
  // After a terminal tool the model was not asked again, so the provider still waits for that round's results.
  const results = hidden.slice(hidden.findLastIndex(({ role }) => role === "assistant") + 1);
  const owed = hiddenReplyIds.includes(last) ? results : [];
  if (isStream || owed.length > 0)
    agent.overlay.save({ key: keyOfText(isStream ? first : last), reply: 0, hidden: owed, storedAs: last });
  return answer;
}
