import type { MemoryManifest } from "#contracts/agent-files";
import type { MemoryOp, TurnFacts } from "#contracts/history";
import type { ProxyError } from "../proxy-error.ts";
import { newMessages } from "../request/conversation.ts";
import type { Candidate } from "../routing/candidates.ts";
import type { Turn } from "./turn.ts";

/** What history, and a memory service, are told of a turn beside its requests and its answer. */
export function factsOf(turn: Turn, candidate: Candidate, failure?: ProxyError): TurnFacts {
  const { agent, endpoint, original, toolbox, trace, interventions } = turn;
  return {
    claw_id: agent.id,
    status: failure ? "error" : toolbox && "ok",
    error: failure?.message,
    path: endpoint.path,
    requested_model: turn.requestedModel,
    effective_provider: candidate.provider.name,
    effective_model: candidate.model,
    status_code: failure?.status ?? 200,
    stream: turn.isStream,
    usage: toolbox ? { ...turn.spend.forHistory(), total_rounds: turn.spend.calls } : turn.spend.forHistory(),
    new_messages: newMessages(original.messages),
    interventions: interventions.length > 0 ? interventions : undefined,
    tool_trace: trace.length > 0 ? trace : undefined,
    memory_op: turn.config.memory && memoryOpsOf(turn, turn.config.memory, !failure),
  };
}

function memoryOpsOf(
  { recalled, endpoint }: Turn,
  { service, retain }: MemoryManifest,
  isFinished: boolean,
): MemoryOp[] {
  const ops = recalled ? [recalled] : [];
  if (retain && isFinished && endpoint.kind === "conversation") ops.push({ service, op: "retain", status: "queued" });
  return ops;
}
