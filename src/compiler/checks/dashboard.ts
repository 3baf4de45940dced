import type { Diagnostic } from "#diagnostics/diagnostic";
import { child, items, type Tree, text } from "#pod/tree";
import type { Fleet } from "../fleet.ts";

export function* dashboardPortIsFree({ pod, dashboardPort }: Fleet): Iterable<Diagnostic> {
  for (const { name, compose } of pod.services.filter(({ active }) => active)) {
    const port = items(child(compose, "ports")).find(
      (port) => dashboardPort && hostPortOf(port) === `${dashboardPort}`,
    );
    if (!port) continue;
    const message = `"${name}" publishes port ${dashboardPort}, which is the dashboard's`;
    const hint = "publish another, or move the dashboard with `dashboard: {port: ...}` in the pod's x-claw";
    yield { code: "port-taken", at: port.at, message, hint };
  }
}

/** Undefined for one that the dashboard's cannot be in the way of: UDP, or on another address. */
function hostPortOf(port: Tree): string | undefined {
  const field = (key: string, otherwise = ""): string => text(child(port, key)) ?? otherwise;
  const short = text(port) ?? `${field("host_ip", "0.0.0.0")}:${field("published")}:0/${field("protocol", "tcp")}`;
  return /^(?:(?:127\.0\.0\.1|0\.0\.0\.0):)?(\d+):\d+(?:\/tcp)?$/.exec(short)?.[1];
}
