import { BRIDGE_PORT } from "#contracts/bridge";
import type { Place, Report } from "#diagnostics/diagnostic";
import type { Pod, Service } from "#pod/pod";
import { child, items, type Tree, text } from "#pod/tree";
import { suggest } from "#text/nearest";
import type { Facts, ServiceFacts } from "../facts.ts";
import type { HeldPrincipal } from "../fleet.ts";
import type { TokenSource } from "../sources.ts";

/** What resolving one agent may look at. */
export interface Resolving {
  pod: Pod;
  facts: Facts;
  tokens: TokenSource;
  principals?: HeldPrincipal[];
  undescribed: Set<string>;
  report: Report;
}

export function findService(
  name: string,
  at: Place,
  { facts, report }: Pick<Resolving, "facts" | "report">,
): ServiceFacts | undefined {
  const found = facts.services.get(name);
  if (!found) {
    report({
      code: "unknown-service",
      at,
      message: `the pod has no service "${name}"`,
      hint: suggest(name, facts.services.keys()),
    });
  }
  return found;
}

/** The port is the first exposed one, else the first published one's, else 80. */
export function urlOf({ name, compose, block }: Service): string {
  const [first] = [...items(child(compose, "expose")), ...items(child(compose, "ports"))];
  return `http://${name}:${containerPort(first) ?? (block["mcp-stdio"] ? BRIDGE_PORT : 80)}`;
}

function containerPort(entry: Tree | undefined): string | undefined {
  return /(\d+)(?:-\d+)?(?:\/\w+)?$/.exec(text(child(entry, "target") ?? entry) ?? "")?.[1];
}
