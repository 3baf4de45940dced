import type { Agent } from "../agents/agent.ts";
import type { ModelRequest } from "../request/model-request.ts";
import type { Candidate } from "../routing/candidates.ts";
import type { Turn } from "../turn/turn.ts";
import { callCandidate, type Round } from "../upstream/call-candidate.ts";
import { ProviderRefusal } from "../upstream/failures.ts";
import type { Adaptation } from "./adaptation.ts";
import { dropUnboundThinking } from "./drop-thinking.ts";
import { throughResponses } from "./through-responses.ts";

const BY_ROUTE = new Map<string, Adaptation>([
  ["/v1/chat/completions", throughResponses],
  ["/v1/messages", dropUnboundThinking],
]);

/** The models that have asked an agent for an adaptation, so that it is refused only once. */
const learned = new WeakMap<Agent, Set<string>>();

/** Calls a model in the way that it needs. If its refusal names a way that we know, that is tried once. */
export function callAdapted(turn: Turn, candidate: Candidate, request: ModelRequest): Promise<Round> {
  const adaptation = BY_ROUTE.get(turn.endpoint.path);
  if (!adaptation) return callCandidate(turn, candidate, request);
  const lesson = (): string => `${adaptation.name} ${candidate.ref}`;
  const isNeeded = adaptation.isNeededBy(turn, candidate) || learned.get(turn.agent)?.has(lesson());
  if (isNeeded && adaptation.isPossible(turn, request)) {
    turn.intervene(adaptation.name);
    return adaptation.call(turn, candidate, request);
  }
  return callCandidate(turn, candidate, request).catch(async (error) => {
    const isAskedFor = error instanceof ProviderRefusal && adaptation.isAskedFor(error);
    if (!isAskedFor || !adaptation.isPossible(turn, request)) throw error;
    turn.intervene(`${adaptation.name}_retry`);
    const round = await adaptation.call(turn, candidate, request);
    learned.getOrInsert(turn.agent, new Set()).add(lesson());
    return round;
  });
}
