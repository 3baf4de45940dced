// A quarantined workload stays in the compose file, under a profile that is never turned on. So Compose does not
// start it, and keeps its stopped container for the operator to examine.
import { join } from "node:path";
import type { Plan } from "#compiler/plan";
import { POD_FOLDERS } from "#contracts/paths";
import { Overrides } from "#files/overrides";
import { type Container, isRunning } from "./engine/containers.ts";
import { docker } from "./engine/docker.ts";
import { progress } from "./progress.ts";

export const QUARANTINE_PROFILE = "claw-quarantined";

export function overridesOf(folder: string): Overrides {
  return new Overrides(join(folder, POD_FOLDERS.governance));
}

export function quarantinedIn(folder: string, { workloads }: Plan): Set<string> {
  const overrides = overridesOf(folder);
  return new Set(workloads.map(({ name }) => name).filter((name) => overrides.isQuarantined(name)));
}

/** Someone may have started one by hand. */
export async function stopQuarantined(quarantined: Set<string>, containers: Container[]): Promise<void> {
  const loose = containers.filter((container) => quarantined.has(container.service) && isRunning(container));
  if (loose.length > 0) await docker(["stop", ...loose.map(({ id }) => id)]);
}

/** These beat the pod file, so whoever has just applied that file must hear of them. */
export function announceOverrides(folder: string, { workloads }: Plan): void {
  const overrides = overridesOf(folder);
  for (const { name } of workloads) {
    if (overrides.isQuarantined(name))
      progress(`${name} is quarantined, and stays stopped until \`claw release ${name}\``);
    if (overrides.has(name, "budget") || overrides.has(name, "model-restrict"))
      progress(`${name} has limits from claw-api that beat the pod's, until \`claw release ${name} --limits\``);
  }
}
