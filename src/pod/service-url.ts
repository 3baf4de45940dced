import { BRIDGE_PORT } from "#contracts/bridge";
import type { Service } from "./pod.ts";
import { child, items, type Tree, text } from "./tree.ts";

/** The port is the first exposed one, else the first published one's, else 80. */
export function urlOf({ name, compose, block }: Service): string {
  const [first] = [...items(child(compose, "expose")), ...items(child(compose, "ports"))];
  return `http://${name}:${containerPort(first) ?? (block["mcp-stdio"] ? BRIDGE_PORT : 80)}`;
}

function containerPort(entry: Tree | undefined): string | undefined {
  return /(\d+)(?:-\d+)?(?:\/\w+)?$/.exec(text(child(entry, "target") ?? entry) ?? "")?.[1];
}
