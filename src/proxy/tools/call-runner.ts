import type { ManagedTool } from "#contracts/agent-files";
import type { TracedCall } from "#contracts/history";
import { isObject, type JsonObject } from "#contracts/json";
import { isExactNumber } from "#json/exact";
import type { ToolResult } from "../dialects/dialect.ts";
import { stopIfBarred } from "../turn/stop-if-barred.ts";
import type { Turn } from "../turn/turn.ts";
import { schemaRefusal, withoutSentinels } from "./arguments.ts";
import { channelRefusal, isChannelTool, noteChannelRead, withChannels } from "./channel-tools.ts";
import { Duplicates, keyOf, type MadeCall, type Repeat } from "./duplicates.ts";
import { type Envelope, failed } from "./envelope.ts";
import { executeTool } from "./execute-tool.ts";
import type { Step } from "./plan-round.ts";
import type { Toolbox } from "./toolbox.ts";

const UNREADABLE = failed(
  "invalid_arguments",
  "The arguments were cut off, or are not a JSON object. Nothing was run.",
);
const CANCELED = failed("canceled", "The turn ended before this call. It was not run.");

export interface Outcome {
  tool: ManagedTool | undefined;
  envelope: Envelope;
  result: ToolResult;
  traced: TracedCall;
}

/** Answers the managed calls of one turn, running each distinct one at most once. */
export class CallRunner {
  private readonly turn: Turn;
  private readonly toolbox: Toolbox;
  private readonly duplicates: Duplicates;

  constructor(turn: Turn, toolbox: Toolbox) {
    this.turn = turn;
    this.toolbox = toolbox;
    this.duplicates = new Duplicates(turn.proxy.settings.tools.duplicatePolicy, turn.earlierCalls ?? []);
  }

  get madeCalls(): MadeCall[] {
    return this.duplicates.calls;
  }

  /** One after another, since a later call may depend on an earlier one. */
  async runAll(steps: Step[]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (const step of steps) outcomes.push(await this.run(step));
    return outcomes;
  }

  private async run(step: Step): Promise<Outcome> {
    const { call, tool, args } = step;
    const startedAt = performance.now();
    const { result: envelope, trace } = await this.answer(step);
    const traced: TracedCall = {
      name: tool?.name ?? call.name,
      arguments: args ?? null,
      result: envelope,
      service: tool?.execution.service,
      latency_ms: Math.round(performance.now() - startedAt),
      status: envelope.ok ? "ok" : "error",
      status_code: envelope.status_code,
      ...trace,
    };
    this.audit(traced, envelope);
    const isRead = tool && isChannelTool(tool) && isObject(args);
    const heading = isRead ? noteChannelRead(this.turn, this.toolbox.shownName(tool), args, envelope) : "";
    const result = { call, content: heading + JSON.stringify(envelope), isError: !envelope.ok };
    return { tool, envelope, result, traced };
  }

  private async answer({ tool, args, refusal }: Step): Promise<{ result: Envelope; trace?: Repeat["trace"] }> {
    const { turn, duplicates } = this;
    if (refusal) return { result: refusal };
    // Never repaired: `{"qty":10` may have been on its way to 1000.
    if (!tool || !isObject(args) || isExactNumber(args)) return { result: UNREADABLE };
    stopIfBarred(turn);
    if (turn.isStopped) return { result: CANCELED };

    const key = keyOf(tool.name, args);
    const repeat = duplicates.repeatOf(key);
    if (repeat) {
      turn.intervene(`duplicate_managed_tool_call:${tool.name}`);
      return repeat;
    }
    const result = await this.perform(tool, args);
    duplicates.remember({ key, round: turn.trace.length + 1, result: JSON.stringify(result) });
    return { result };
  }

  private async perform(tool: ManagedTool, given: JsonObject): Promise<Envelope> {
    const { turn } = this;
    const isRead = isChannelTool(tool);
    const args = isRead ? withChannels(turn, given) : withoutSentinels(turn, tool, given);
    const refusal = (isRead ? channelRefusal(turn, args) : undefined) ?? schemaRefusal(turn, tool, args);
    if (refusal) return refusal;
    // The only way to a service. The call is new and valid, and `args` are exactly what will be sent.
    return executeTool(turn, tool, args, this.toolbox.policy.timeout_per_tool_ms);
  }

  private audit({ name, service, latency_ms, status, status_code }: TracedCall, envelope: Envelope): void {
    this.turn.audit("tool_call", {
      tool_name: name,
      tool_service: service,
      tool_round: this.turn.trace.length + 1,
      final_status: status,
      status_code,
      latency_ms,
      error: envelope.ok ? undefined : envelope.error.code,
    });
  }
}
