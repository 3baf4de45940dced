import { callAdapted } from "../adapter/call-adapted.ts";
import type { ModelRequest } from "../request/model-request.ts";
import type { Turn } from "../turn/turn.ts";
import type { Round } from "./call-candidate.ts";
import { ProviderRefusal, Unavailable } from "./failures.ts";
import { playAsStream } from "./play-as-stream.ts";

/** One round of a turn: asks each candidate in order until one answers. Later rounds start with the one that did. */
export async function callModel(turn: Turn, request: ModelRequest): Promise<Round> {
  for (let slot = 1; ; slot++) {
    const [candidate, next] = turn.candidates;
    if (!candidate) throw new Error("a turn has no model to call");
    const startedAt = performance.now();
    const writesBefore = turn.client.writes;
    try {
      const round = await callAdapted(turn, candidate, request);
      if (turn.relay && !round.wasRelayed) await playAsStream(turn, turn.relay, round);
      return round;
    } catch (error) {
      // Once the client has any of this answer, another model's would be spliced onto it.
      if (!next || !anotherMightAnswer(error) || turn.client.writes > writesBefore) throw error;
      turn.candidates = turn.candidates.slice(1);
      turn.intervene(
        error.code.startsWith("provider_")
          ? "provider_exhausted_failover"
          : `provider_candidate_fallback:${error.code}`,
      );
      turn.audit("failover", {
        from_provider: candidate.provider.name,
        from_model: candidate.model,
        to_provider: next.provider.name,
        to_model: next.model,
        reason: error.code,
        slot_index: slot,
        latency_ms: Math.round(performance.now() - startedAt),
      });
    }
  }
}

function anotherMightAnswer(error: unknown): error is Unavailable {
  const isRequestAtFault = error instanceof ProviderRefusal && error.status < 500 && error.status !== 429;
  return error instanceof Unavailable && !isRequestAtFault;
}
