import { join, relative, resolve } from "node:path";
import { COMPOSE_FILE, POD_FOLDERS } from "#contracts/paths";
import type { Diagnostic, Place } from "#diagnostics/diagnostic";
import { deviceOf } from "#pod/host-paths";
import type { HostPath, Service } from "#pod/pod";
import { isWithin } from "#pod/source-files";
import { child, items, text } from "#pod/tree";
import type { Agent, Fleet } from "../fleet.ts";
import { ENGINE_HINT, hasEngine } from "./host-access.ts";
import { secretsOfProxy } from "./keys.ts";

/** Each of these gives whoever reads it the engine, or every container's secrets. */
const ENGINE_PATHS = [
  "/var/run/docker.sock",
  "/run/docker.sock",
  "/run/containerd",
  "/run/podman",
  "/var/lib/docker/containers",
  "/proc/1",
];
const ENGINE_SOCKET = /\/(?:docker|containerd|podman)[\w.-]*\.sock$/;

export function* mountsExposeNothing(fleet: Fleet): Iterable<Diagnostic> {
  const { pod, facts } = fleet;
  const secrets = secretPaths(fleet);
  const rules = [...pod.inputs.keys(), ...facts.sources, join(pod.folder, COMPOSE_FILE)];
  const engine = [...ENGINE_PATHS, ...(pod.variables.get("DOCKER_HOST")?.match(/(?<=^unix:\/\/).+/) ?? [])];
  const near = (path: string): string => relative(pod.folder, path);

  for (const agent of fleet.agents) {
    const { name } = agent;
    for (const { at } of lendersOf(agent.service, fleet).filter(({ lender }) => !lender)) {
      const message = `"${name}" may borrow volumes only from a plain service of the pod that borrows none itself`;
      yield { code: "forbidden-mount", at, message, hint: "share a `volume://` surface instead" };
    }
    for (const { path, writable, at } of hostPathsOf(agent, fleet)) {
      const overlaps = (other: string): boolean => isWithin(path, other) || isWithin(other, path);
      const secret = secrets.find(overlaps);
      const rule = writable ? rules.find(overlaps) : undefined;
      if (secret) {
        const message = `this mount would let "${name}" read ${near(secret)}, which holds the pod's secrets or records`;
        yield { code: "forbidden-mount", at, message, hint: "mount a folder that holds only what the agent needs" };
      } else if (!hasEngine(agent) && (ENGINE_SOCKET.test(path) || engine.some(overlaps))) {
        const message = `this mount would give "${name}" the container engine`;
        yield { code: "forbidden-mount", at, message, hint: ENGINE_HINT };
      } else if (rule) {
        const message = `this mount would let "${name}" rewrite ${near(rule)}, which governs the pod`;
        yield { code: "forbidden-mount", at, message, hint: "make it read-only, or mount another folder" };
      }
    }
  }
}

function secretPaths(fleet: Fleet): string[] {
  const { folder, envFiles, inputs } = fleet.pod;
  const held = secretsOfProxy(fleet);
  const withKeys = [...inputs].filter(([, content]) => held.some(([, secret]) => content.includes(secret)));
  return [
    ...envFiles,
    ...Object.values(POD_FOLDERS).map((name) => join(folder, name)),
    ...withKeys.map(([path]) => path),
  ];
}

export function hostPathsOf({ service, surfaces }: Agent, fleet: Fleet): HostPath[] {
  const fromSurfaces = surfaces.flatMap(({ scheme, target, writable, at }) => {
    const source = scheme === "volume" ? deviceOf(target, fleet.pod.resolved) : scheme === "host" && target;
    if (!source) return [];
    const written = resolve(fleet.pod.folder, source);
    return [{ path: fleet.facts.realPaths.get(source) ?? written, written, writable, at }];
  });
  const borrowed = lendersOf(service, fleet).flatMap(
    ({ lender, at }) => lender?.hostPaths.map((path) => ({ ...path, at })) ?? [],
  );
  return [...service.hostPaths, ...fromSurfaces, ...borrowed];
}

/** The services that `volumes_from` names. A lender that is not a plain service of the pod is undefined. */
function lendersOf({ compose }: Service, { facts }: Fleet): { lender?: Service; at: Place }[] {
  return items(child(compose, "volumes_from")).map((item) => {
    const lender = facts.services.get(text(item)?.replace(/:r[ow]$/, "") ?? "")?.service;
    return { lender: lender?.isAgent || child(lender?.compose, "volumes_from") ? undefined : lender, at: item.at };
  });
}
