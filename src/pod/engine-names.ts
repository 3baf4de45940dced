// A key in the pod file is only a local name. Two keys can stand for one network or volume of the engine.
import { basename } from "node:path";
import type { Pod } from "./pod.ts";
import { child, type Tree, text } from "./tree.ts";
import { interpolate, type Variables } from "./variables.ts";

/** What the engine calls the network or volume that the pod calls `key`. */
export function engineName(section: "networks" | "volumes", key: string, { resolved, project }: Pod): string {
  const definition = child(resolved, section, key);
  const external = child(definition, "external");
  const named = text(child(definition, "name")) || text(child(external, "name"));
  return named || (/^(?:true|y|yes|on)$/i.test(text(external) ?? "") ? key : `${project}_${key}`);
}

/** The name of the Compose project, which starts the names of all that Compose makes for it. */
export function projectName(document: Tree, folder: string, variables: Variables): string {
  const written = interpolate(text(child(document, "name")) ?? "", variables);
  const name = variables.get("COMPOSE_PROJECT_NAME") || written || basename(folder);
  return name
    .toLowerCase()
    .replace(/[^a-z0-9_-]/g, "")
    .replace(/^[_-]+/, "");
}
