import type { Service } from "./pod.ts";

/** The names of a service's containers, which for an agent are its ids. */
export function replicasOf({ name, block: { count = 1 } }: Service): string[] {
  return count === 1 ? [name] : Array.from({ length: count }, (_, ordinal) => `${name}-${ordinal}`);
}

/** Every name that stands for the service, or for one container of it. */
export function withReplicas(service: Service): string[] {
  return [...new Set([service.name, ...replicasOf(service)])];
}
