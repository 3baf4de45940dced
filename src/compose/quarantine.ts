// A quarantined workload stays in the compose file, under a profile that is never turned on. So Compose does not
// start it, and keeps its stopped container for the operator to examine.
import { join } from "node:path";
import type { Plan } from "#compiler/plan";
import { POD_FOLDERS } from "#contracts/folders";
import { Overrides } from "#files/overrides";
import type { Pod, Service } from "#pod/pod";
import { child, items, text } from "#pod/tree";
import type { Container } from "./engine/containers.ts";
import { progress } from "./progress.ts";

export const QUARANTINE_PROFILE = "claw-quarantined";

export function overridesOf(folder: string): Overrides {
  return new Overrides(join(folder, POD_FOLDERS.governance));
}

/** Those that are quarantined, and those that Compose will not run without one of them. */
export function quarantinedIn({ folder, services }: Pod, { workloads }: Plan): Set<string> {
  const overrides = overridesOf(folder);
  const held = new Set(workloads.map(({ name }) => name).filter((name) => overrides.isQuarantined(name)));
  const needs = new Map(services.map((service) => [service.name, attachmentsOf(service)]));
  for (const stopped of held) {
    for (const { name, service } of workloads) if (needs.get(service)?.includes(stopped)) held.add(name);
  }
  return held;
}

/** By the marks as they are now: claw-api may set one while `up` is at work, or on a service that has left the pod. */
export function quarantinedAmong(containers: Container[], { pod, plan }: { pod: Pod; plan: Plan }): Container[] {
  const [held, overrides] = [quarantinedIn(pod, plan), overridesOf(pod.folder)];
  return containers.filter(({ service }) => held.has(service) || overrides.isQuarantined(service));
}

/** The services whose namespaces, volumes or links it uses. Unlike `depends_on`, these cannot just be left out. */
function attachmentsOf({ compose }: Service): string[] {
  const shared = ["network_mode", "pid", "ipc"].map(
    (key) => /^service:(.+)/.exec(text(child(compose, key)) ?? "")?.[1],
  );
  const listed = ["volumes_from", "links"].flatMap((key) => items(child(compose, key)));
  return [...shared, ...listed.map((item) => text(item)?.split(":")[0])].flatMap((name) => name ?? []);
}

/** These beat the pod file, so whoever has just applied that file must hear of them. */
export function announceOverrides(folder: string, { workloads }: Plan, quarantined: Set<string>): void {
  const overrides = overridesOf(folder);
  for (const { name } of workloads) {
    if (overrides.isQuarantined(name))
      progress(`${name} is quarantined, and stays stopped until \`claw release ${name}\``);
    else if (quarantined.has(name))
      progress(`${name} stays stopped too, since it is attached to a quarantined service`);
    if (overrides.has(name, "budget") || overrides.has(name, "model-restrict"))
      progress(`${name} has limits from claw-api that beat the pod's, until \`claw release ${name} --limits\``);
  }
}
