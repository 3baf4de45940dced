// A key in the pod file is only a local name. Two keys can stand for one network or volume of the engine.
import { basename } from "node:path";
import type { Pod, Service } from "./pod.ts";
import { child, type Tree, text } from "./tree.ts";
import { interpolate, type Variables } from "./variables.ts";

/** What the engine calls the network or volume that the pod calls `key`. */
export function engineName(section: "networks" | "volumes", key: string, { resolved, project }: Pod): string {
  const definition = child(resolved, section, key);
  const named = text(child(definition, "name")) || text(child(definition, "external", "name"));
  return named || (isExternal(definition) ? key : `${project}_${key}`);
}

/** Whether a top-level network or volume is one that the engine must have already. */
export function isExternal(definition: Tree | undefined): boolean {
  const external = child(definition, "external");
  return external?.value instanceof Map || /^(?:true|y|yes|on)$/i.test(text(external) ?? "");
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

/** The names for which Docker's resolver gives a service's address, on any network that it is on. */
export function hostNamesOf({ name, compose }: Service): string[] {
  return [name, ...["container_name", "hostname"].flatMap((key) => text(child(compose, key)) ?? [])];
}
