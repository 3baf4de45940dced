import { BRIDGE_PORT } from "#contracts/bridge";
import type { Service } from "./pod.ts";
import { child, items, type Tree, text } from "./tree.ts";

export function urlOf(service: Service): string {
  return `http://${service.name}:${portOf(service)}`;
}

/** The first exposed one, else the first published one's, else 80. */
export function portOf({ compose, block }: Service): string {
  const [first] = [...items(child(compose, "expose")), ...items(child(compose, "ports"))];
  return containerPort(first) ?? String(block["mcp-stdio"] ? BRIDGE_PORT : 80);
}

function containerPort(entry: Tree | undefined): string | undefined {
  return /(\d+)(?:-\d+)?(?:\/\w+)?$/.exec(text(child(entry, "target") ?? entry) ?? "")?.[1];
}
