import type { JsonObject } from "#contracts/json";
import { usageOf } from "../budget/spend.ts";
import { toMessage } from "../dialects/dialect.ts";
import { ProxyError } from "../proxy-error.ts";
import { endOfConversation } from "../request/conversation.ts";
import type { ModelRequest } from "../request/model-request.ts";
import type { Turn } from "../turn/turn.ts";
import type { Reply } from "../upstream/attempt.ts";
import type { Round } from "../upstream/call-candidate.ts";
import { callModel } from "../upstream/call-model.ts";
import { CallRunner, type Outcome } from "./call-runner.ts";
import { isTerminal, planRound, refuseAll, type Step } from "./plan-round.ts";
import type { Toolbox } from "./toolbox.ts";

const ANSWER_NOW =
  "No more tools can be used in this turn. Answer now with what you have, and say what is left undone.";

/**
 * How hard the model is being told to answer. Tools are first only switched off, since removing them would void the
 * provider's cache and the model's signed thinking. Some providers ignore the switch.
 */
type Pressure = "none" | "tools-off" | "tools-removed";

/** Asks the model, runs the managed tools that it calls, and asks again, until its reply is for the runner. */
export class ToolLoop {
  private readonly turn: Turn;
  private readonly toolbox: Toolbox;
  private readonly runner: CallRunner;
  private readonly startedAt = performance.now();
  private readonly hiddenReplies: JsonObject[] = [];
  private pressure: Pressure = "none";

  constructor(turn: Turn, toolbox: Toolbox) {
    this.turn = turn;
    this.toolbox = toolbox;
    this.runner = new CallRunner(turn, toolbox);
  }

  async run(): Promise<Reply> {
    const { turn, toolbox } = this;
    const { replies } = turn.dialect;
    let deadline: Timer | undefined;
    try {
      for (;;) {
        const roundStart = performance.now();
        const round = await callModel(turn, this.nextRequest());
        const steps = this.withinLimits(planRound(turn, toolbox, replies.callsIn(round.json)));
        if (steps.length === 0) return this.joined(round, round.json);
        // A turn that calls no managed tool is as free to take its time as one that has none.
        deadline ??= setTimeout(() => turn.stop(this.timedOut()), toolbox.policy.total_timeout_ms - this.elapsed());

        const outcomes = await this.runner.runAll(steps);
        this.hide(round, outcomes, roundStart);
        const { tool, envelope } = outcomes.at(-1) as Outcome;
        if (!tool || !isTerminal(tool) || !envelope.ok) continue;
        turn.intervene(`managed_tool_terminal_on_success:${tool.name}`);
        return this.joined(round, replies.silence(round.json));
      }
    } finally {
      clearTimeout(deadline);
    }
  }

  private nextRequest(): ModelRequest {
    const { request: first, hidden, dialect } = this.turn;
    if (hidden.length === 0) return first;
    const request = first.copy();
    const choice = first.get("tool_choice");
    request.messages = first.messages.toSpliced(endOfConversation(first.messages), 0, ...hidden);
    if (this.pressure === "tools-removed")
      for (const key of ["tools", "tool_choice", "parallel_tool_calls"]) request.fields.delete(key);
    else if (this.pressure === "tools-off") request.set("tool_choice", dialect.requests.toolChoice("none", choice));
    // A forced call has been made. Forcing it again would never end.
    else if (choice) request.set("tool_choice", dialect.requests.toolChoice("auto", choice));
    return request;
  }

  private withinLimits(steps: Step[]): Step[] {
    if (steps.length === 0) return steps;
    const { max_rounds, total_timeout_ms } = this.toolbox.policy;
    const isLate = this.elapsed() >= total_timeout_ms * this.turn.proxy.settings.tools.softDeadlineRatio;
    if (this.pressure === "tools-removed")
      throw new ProxyError(502, "mediation_failed", "the model kept calling tools after it was told to answer");
    if (this.pressure === "tools-off") this.pressure = "tools-removed";
    else if (this.turn.trace.length >= max_rounds) this.press("managed_tool_budget_finalization");
    else if (isLate) this.press("managed_tool_soft_deadline_finalization");
    else return steps;
    return refuseAll(
      steps,
      "tool_budget_exhausted",
      "This turn has used up its tool calls. This one was not run.",
      429,
    );
  }

  private press(intervention: string): void {
    this.turn.intervene(intervention);
    this.pressure = "tools-off";
  }

  private hide(round: Round, outcomes: Outcome[], roundStart: number): void {
    const { turn } = this;
    const { dialect } = turn;
    const stuckOn = outcomes.find(({ streak }) => streak >= turn.proxy.settings.tools.duplicateCutoff)?.tool;
    if (stuckOn) this.press(`duplicate_managed_tool_call_finalization:${stuckOn.name}`);

    const messages = dialect.replies.hiddenRound(
      round.json,
      outcomes.map(({ result }) => result),
    );
    if (this.pressure !== "none") messages.push(dialect.requests.userMessage(ANSWER_NOW));
    this.hiddenReplies.push(round.json);
    turn.hidden.push(...messages.map((message) => toMessage(message, dialect)));
    turn.trace.push({
      round: turn.trace.length + 1,
      wall_time_ms: Math.round(performance.now() - roundStart),
      prompt_tokens: round.charge.input,
      round_usage: usageOf(round.charge),
      tool_calls: outcomes.map(({ traced }) => traced),
    });
    turn.onHiddenRound?.();
    // The relay may hold calls that were ours, and a silent ending has no next round that would clear them.
    turn.relay?.startRound();
  }

  private joined(round: Round, last: JsonObject): Reply {
    if (this.hiddenReplies.length === 0) return round;
    return { json: this.turn.dialect.replies.join(this.hiddenReplies, last), headers: round.headers };
  }

  private elapsed(): number {
    return performance.now() - this.startedAt;
  }

  private timedOut(): ProxyError {
    const limit = this.toolbox.policy.total_timeout_ms;
    return new ProxyError(
      502,
      "mediation_timeout",
      `context deadline exceeded: the turn's tool rounds took over ${limit} ms; raise total-timeout-ms`,
    );
  }
}
