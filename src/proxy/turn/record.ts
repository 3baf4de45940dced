import { messageOf } from "#text/errors";
import { asProxyError, ProxyError } from "../proxy-error.ts";
import { factsOf } from "./facts.ts";
import type { Answer, Stage, Turn } from "./turn.ts";

const NO_ANSWER = Buffer.from("null");

/** Writes a turn's history and audit before the client gets its last byte. A turn that leaves no record fails. */
export const record: Stage = async (turn, next) => {
  const { history, audit } = turn.agent;
  try {
    // Otherwise a full disk would let streams run unrecorded, each failing only at its end.
    if (history?.isFailing) keepRecord(() => history.probe());
    const answer = await next(turn);
    keepRecord(() => writeHistory(turn, answer));
    turn.audit("response", outcome(turn, 200));
    return answer;
  } catch (thrown) {
    const error = asProxyError(thrown);
    if (leftTraces(turn) && !history?.isFailing) keepRecord(() => writeHistory(turn, error));
    turn.audit("error", { ...outcome(turn, error.status), error: error.message });
    throw error;
  } finally {
    audit.flush();
  }
};

/** Tools have run, or the agent has part of an answer. It can end a stream in many ways, and none may hide that. */
function leftTraces(turn: Turn): boolean {
  return turn.trace.length > 0 || turn.client.isStreaming;
}

function keepRecord(write: () => void): void {
  try {
    write();
  } catch (error) {
    console.error(`cannot write history: ${messageOf(error)}`);
    throw new ProxyError(503, "history_unavailable", "this turn cannot be recorded; the operator must check the disk");
  }
}

function writeHistory(turn: Turn, result: Answer | ProxyError): void {
  const { agent, called, endpoint, original } = turn;
  if (!agent.history || !called || endpoint.kind === "count") return;
  const facts = factsOf(turn, called.candidate, result instanceof ProxyError ? result : undefined);
  const response = result instanceof ProxyError ? unfinished(turn) : finished(turn, result);
  turn.recorded = agent.history.append({ facts, original, effective: called.request, response });
}

function finished({ endpoint }: Turn, { json, bytes }: Answer): Buffer {
  // Vectors are many times the size of their text, and tell a reader nothing.
  return endpoint.kind === "embeddings" ? Buffer.from(JSON.stringify({ ...json, data: undefined })) : bytes;
}

function unfinished({ assembler }: Turn): Buffer {
  return assembler ? Buffer.from(JSON.stringify(assembler.reply())) : NO_ANSWER;
}

function outcome(turn: Turn, status: number): Record<string, unknown> {
  const candidate = turn.called?.candidate;
  return {
    status_code: status,
    latency_ms: Math.round(performance.now() - turn.startedAt),
    effective_model: candidate && `${candidate.provider.name}/${candidate.model}`,
    session_entry_id: turn.recorded?.id,
    ...turn.spend.forAudit(),
  };
}
