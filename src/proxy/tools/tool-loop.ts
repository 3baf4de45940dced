import { type JsonObject, textOf } from "#json/values";
import { usageOf } from "../budget/spend.ts";
import { toMessage } from "../dialects/dialect.ts";
import { endOfConversation } from "../request/conversation.ts";
import type { ModelRequest } from "../request/model-request.ts";
import type { Turn } from "../turn/turn.ts";
import type { Reply } from "../upstream/attempt.ts";
import type { Round } from "../upstream/call-candidate.ts";
import { callModel } from "../upstream/call-model.ts";
import { CallRunner, type Outcome } from "./call-runner.ts";
import { Checkpoints } from "./checkpoints.ts";
import { Limits } from "./limits.ts";
import { isTerminal, planRound } from "./plan-round.ts";
import type { Toolbox } from "./toolbox.ts";

const ANSWER_NOW =
  "No more tools can be used in this turn. Answer now with what you have, and say what is left undone.";

/** Asks the model, runs the managed tools that it calls, and asks again, until its reply is for the runner. */
export async function runToolLoop(turn: Turn, toolbox: Toolbox): Promise<Reply> {
  const { replies } = turn.dialect;
  using limits = new Limits(turn, toolbox.policy);
  using checkpoints = new Checkpoints(turn);
  const runner = new CallRunner(turn, toolbox, limits, checkpoints);
  const hiddenReplies: JsonObject[] = [];
  for (;;) {
    const startedAt = performance.now();
    const round = await callModel(turn, nextRequest(turn, limits));
    const joinedWith = (last: JsonObject): Reply => ({
      json: replies.join(hiddenReplies, last),
      headers: round.headers,
    });
    const planned = planRound(turn, toolbox, replies.callsIn(round.json));
    if (planned.length === 0) return hiddenReplies.length > 0 ? joinedWith(round.json) : round;

    const steps = limits.admit(planned);
    openStream(turn);
    const outcomes = await runner.runAll(round.json, steps);
    limits.noteRepeats(outcomes);
    hide(turn, round, outcomes, limits.isAnswerDue);
    trace(turn, round, outcomes, startedAt);
    hiddenReplies.push(round.json);
    turn.hiddenReplyIds.push(textOf(round.json.id));
    checkpoints.afterRound(runner.madeCalls);
    if (endsTurn(turn, outcomes)) return joinedWith(replies.silence(round.json));
  }
}

function nextRequest({ request: first, hidden }: Turn, limits: Limits): ModelRequest {
  if (hidden.length === 0) return first;
  const request = first.copy();
  request.messages = first.messages.toSpliced(endOfConversation(first.messages), 0, ...hidden);
  limits.impose(request);
  return request;
}

/** A reply that was all tool calls may have shown the client nothing, and only an open stream can keep it waiting. */
function openStream({ client, relay }: Turn): void {
  if (relay && !client.isStreaming) client.write(relay.keepAlive());
}

function hide({ dialect, hidden, relay }: Turn, round: Round, outcomes: Outcome[], isAnswerDue: boolean): void {
  const results = outcomes.map(({ result }) => result);
  const messages = dialect.replies.hiddenRound(round.json, results);
  if (isAnswerDue) messages.push(dialect.requests.userMessage(ANSWER_NOW));
  hidden.push(...messages.map((message) => toMessage(message, dialect)));
  // The relay holds calls that were ours, and a silent ending has no next round that would clear them.
  relay?.startRound();
}

function trace(turn: Turn, { charge }: Round, outcomes: Outcome[], startedAt: number): void {
  turn.trace.push({
    round: turn.trace.length + 1,
    wall_time_ms: Math.round(performance.now() - startedAt),
    prompt_tokens: charge.input,
    round_usage: usageOf(charge),
    tool_calls: outcomes.map(({ traced }) => traced),
  });
}

function endsTurn(turn: Turn, outcomes: Outcome[]): boolean {
  const { tool, envelope } = outcomes.at(-1) as Outcome;
  if (!tool || !isTerminal(tool) || !envelope.ok) return false;
  // A client that has left will retry, and must find the turn unfinished so that the tool is not run again.
  if (turn.http.signal.aborted) turn.throwIfStopped();
  turn.intervene(`managed_tool_terminal_on_success:${tool.name}`);
  return true;
}
