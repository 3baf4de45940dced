import { replicaNames } from "#contracts/pod-manifest";
import type { Service } from "./pod.ts";

export function replicasOf({ name, block }: Service): string[] {
  return replicaNames(name, block.count);
}

/** Every name that stands for the service, or for one container of it. */
export function withReplicas(service: Service): string[] {
  return [...new Set([service.name, ...replicasOf(service)])];
}
