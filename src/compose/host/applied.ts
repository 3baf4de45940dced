import Type, { type Static } from "typebox";
import { Powers } from "../rollout/powers.ts";
import type { ResolvedPod } from "../rollout/resolved.ts";
import { stateFile } from "./state.ts";

/** What the last `up` that succeeded left running: what `plan` compares with, and what a failed `up` goes back to. */
const Applied = Type.Object({
  version: Type.Literal(1),
  /** Where the pod was. If nothing is there any more, it has been moved and not copied. */
  folder: Type.Optional(Type.String()),
  resolved: Type.Unsafe<ResolvedPod>(Type.Object({ name: Type.String(), services: Type.Object({}) })),
  containerIds: Type.Array(Type.String()),
  /** By agent. */
  powers: Type.Record(Type.String(), Powers),
});
export type Applied = Static<typeof Applied>;

export const appliedFile = stateFile("applied.json", Applied);
