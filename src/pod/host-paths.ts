import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Placed } from "#diagnostics/diagnostic";
import type { HostPath } from "./pod.ts";
import type { Project } from "./project.ts";
import { realPath } from "./source-files.ts";
import { child, items, type Tree, text } from "./tree.ts";
import { parseVolume } from "./volumes.ts";

/** The host's files that a service gets: by bind mount, by a volume that is a bind in disguise, or as a secret or config. */
export function hostPathsOf(service: Tree, document: Tree, { folder }: Project): HostPath[] {
  const mounts = items(child(service, "volumes")).map((item) => {
    const { source, isBind, writable } = parseVolume(item);
    return { path: isBind ? source : deviceOf(source, document), writable, at: item.at };
  });
  const files = secretsOf(service, document).map(({ value, at }) => ({
    path: text(child(value, "file")),
    writable: false,
    at,
  }));
  return [...mounts, ...files].flatMap(({ path, ...rest }) =>
    path ? [{ path: onHost(path, folder), written: absolute(path, folder), ...rest }] : [],
  );
}

/** The host folder behind a named volume, if its `driver_opts` give one. */
export function deviceOf(volume: string, document: Tree): string | undefined {
  const device = text(child(document, "volumes", volume, "driver_opts", "device"));
  return device && /^[./~]/.test(device) ? device : undefined;
}

export function inlineSecretsOf(service: Tree, document: Tree, { variables }: Project): Placed<string>[] {
  return secretsOf(service, document).flatMap(({ value: definition, at }) => {
    const value = text(child(definition, "content")) ?? variables.get(text(child(definition, "environment")) ?? "");
    return value ? [{ value, at }] : [];
  });
}

export function onHost(path: string, folder: string): string {
  return realPath(absolute(path, folder));
}

function absolute(path: string, folder: string): string {
  return resolve(folder, path.replace(/^~(?=\/|$)/, homedir()));
}

/** The top-level definitions of the secrets and configs that a service uses, each with the place of its use. */
function secretsOf(service: Tree, document: Tree): Placed<Tree | undefined>[] {
  return ["secrets", "configs"].flatMap((section) =>
    items(child(service, section)).map((item) => ({
      value: child(document, section, text(child(item, "source") ?? item) ?? ""),
      at: item.at,
    })),
  );
}
