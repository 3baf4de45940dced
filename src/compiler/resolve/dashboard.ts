import { DASHBOARD_PORT } from "#contracts/dashboard";
import type { Resolving } from "./resolving.ts";

const SURFACE = /^\s*(service:\/\/)?clawdash\s*$/i;

/** The dashboard's port on the operator's loopback; undefined if the pod declares none. */
export function resolveDashboardPort(resolving: Resolving): number | undefined {
  const { dashboard = hasSurface(resolving) } = resolving.pod.block;
  if (typeof dashboard === "object") return dashboard.port ?? DASHBOARD_PORT;
  return dashboard ? DASHBOARD_PORT : undefined;
}

/** It asks for a dashboard, and gives the agent nothing. A pod's own service of that name is a service like any other. */
export function isDashboardSurface(surface: unknown, { facts }: Resolving): boolean {
  return typeof surface === "string" && SURFACE.test(surface) && !facts.services.has("clawdash");
}

/** A stranger's image has no say in whether the Docker socket is mounted. */
function hasSurface(resolving: Resolving): boolean {
  return [...resolving.facts.services.values()]
    .flatMap(({ service, image }) => [
      ...(service.block.surfaces ?? []),
      ...(service.build ? image.surfaces.map(({ value }) => value) : []),
    ])
    .some((surface) => isDashboardSurface(surface, resolving));
}
