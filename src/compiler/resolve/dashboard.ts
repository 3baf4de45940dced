import { DASHBOARD_PORT } from "#contracts/dashboard";
import type { Resolving } from "./resolving.ts";

const SURFACE = /^\s*(service:\/\/)?clawdash\s*$/i;

/** The dashboard's port on the operator's loopback; undefined if the pod declares none. */
export function resolveDashboardPort(resolving: Resolving): number | undefined {
  const { dashboard = hasSurface(resolving) } = resolving.pod.block;
  if (!dashboard) return undefined;
  const written = dashboard === true ? undefined : dashboard.port;
  return written ?? portFrom("CLAWDASH_ADDR", resolving) ?? DASHBOARD_PORT;
}

/** The port in a variable of the shell or the `.env`. A host before it is passed over: we publish on loopback alone. */
export function portFrom(variable: string, { pod, report }: Resolving): number | undefined {
  const written = pod.variables.get(variable)?.trim();
  if (!written) return undefined;
  const port = Number(/(?:^|:)(\d+)$/.exec(written)?.[1]);
  if (port >= 1 && port <= 65_535) return port;
  const hint = "set it to a port from 1 to 65535, in the .env or your shell";
  report({ code: "bad-value", at: pod.locate(), message: `${variable} names no port`, hint });
  return undefined;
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
