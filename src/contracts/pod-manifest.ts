import Type, { type Static } from "typebox";

/** pod-manifest.json: the fields that claw-api acts on. The others describe a service for people. */
export const PodManifest = Type.Object({
  version: Type.Optional(Type.Literal(1)),
  podName: Type.String(),
  services: Type.Record(
    Type.String(),
    Type.Object({
      clawType: Type.Optional(Type.String({ description: "Only agents have one." })),
      count: Type.Optional(Type.Integer({ minimum: 1 })),
      cllama: Type.Optional(Type.Array(Type.String(), { description: "Empty for an agent with no proxy." })),
    }),
  ),
});
export type PodManifest = Static<typeof PodManifest>;

/** The names of a service's containers, which for an agent are its ids. */
export function replicaNames(service: string, count = 1): string[] {
  return count === 1 ? [service] : Array.from({ length: count }, (_, ordinal) => `${service}-${ordinal}`);
}
