import type { ModelRequest } from "../request/model-request.ts";
import type { Candidate } from "../routing/candidates.ts";
import type { Turn } from "../turn/turn.ts";
import type { Round } from "../upstream/call-candidate.ts";
import type { ProviderRefusal } from "../upstream/failures.ts";

/** Another way to call a model, for one that refuses the usual way. */
export interface Adaptation {
  /** As the audit names it. */
  name: string;
  isPossible(turn: Turn, request: ModelRequest): boolean;
  /** Whether this model is known in advance to need it. */
  isNeededBy(turn: Turn, candidate: Candidate): boolean;
  isAskedFor(refusal: ProviderRefusal): boolean;
  call(turn: Turn, candidate: Candidate, request: ModelRequest): Promise<Round>;
}
