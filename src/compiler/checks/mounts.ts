import { join, posix, relative } from "node:path";
import { COMPOSE_FILE, MEMORY_FOLDER, POD_FOLDERS } from "#contracts/paths";
import type { Diagnostic, Place } from "#diagnostics/diagnostic";
import { deviceOf } from "#pod/host-paths";
import type { HostPath, Service } from "#pod/pod";
import { isWithin } from "#pod/source-files";
import { child, items, text } from "#pod/tree";
import { parseVolume } from "#pod/volumes";
import type { Agent, Fleet } from "../fleet.ts";
import { mountPointOf } from "../resolve/surfaces.ts";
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
const ENGINE_HINT = "remove it; `PRIVILEGE docker-socket true` in the Clawfile allows it, and gives the agent the host";

export function* mountsExposeNothing(fleet: Fleet): Iterable<Diagnostic> {
  const { pod, facts } = fleet;
  const secrets = secretPaths(fleet);
  const rules = [...pod.inputs.keys(), ...facts.sources, join(pod.folder, COMPOSE_FILE)];
  const engine = [...ENGINE_PATHS, ...(pod.variables.get("DOCKER_HOST")?.match(/(?<=^unix:\/\/).+/) ?? [])];
  const near = (path: string): string => relative(pod.folder, path);

  for (const agent of fleet.agents) {
    const { name, image } = agent;
    const hasEngine = image.privileges["docker-socket"] === "true";
    yield* escapes(agent, hasEngine, fleet);
    for (const { path, writable, at } of hostPathsOf(agent, fleet)) {
      const overlaps = (other: string): boolean => isWithin(path, other) || isWithin(other, path);
      const secret = secrets.find(overlaps);
      const rule = writable ? rules.find(overlaps) : undefined;
      if (secret) {
        const message = `this mount would let "${name}" read ${near(secret)}, which holds the pod's secrets or records`;
        yield { code: "forbidden-mount", at, message, hint: "mount a folder that holds only what the agent needs" };
      } else if (!hasEngine && (ENGINE_SOCKET.test(path) || engine.some(overlaps))) {
        yield {
          code: "forbidden-mount",
          at,
          message: `this mount would give "${name}" the container engine`,
          hint: ENGINE_HINT,
        };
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

function hostPathsOf({ service, surfaces }: Agent, fleet: Fleet): HostPath[] {
  const fromSurfaces = surfaces.flatMap(({ scheme, target, writable, at }) => {
    const source = scheme === "volume" ? deviceOf(target, fleet.pod.resolved) : scheme === "host" && target;
    return source ? [{ path: fleet.facts.realPaths.get(source) ?? source, writable, at }] : [];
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

/** Ways to another container's files that are not mounts of the agent's own. */
function* escapes({ name, service, image }: Agent, hasEngine: boolean, fleet: Fleet): Iterable<Diagnostic> {
  for (const { lender, at } of lendersOf(service, fleet)) {
    const message = `"${name}" may borrow volumes only from a plain service of the pod that borrows none itself`;
    if (!lender) yield { code: "forbidden-mount", at, message, hint: "share a `volume://` surface instead" };
  }
  const pid = child(service.compose, "pid");
  if (pid?.value && !hasEngine) {
    const message = `sharing processes would let "${name}" read other containers' secrets`;
    yield { code: "forbidden-mount", at: pid.at, message, hint: "remove `pid`" };
  }
  for (const key of ["privileged", "use_api_socket"]) {
    const flag = child(service.compose, key);
    if (flag && !hasEngine && !/^(false|no?|off)$/i.test(text(flag) ?? "false")) {
      yield {
        code: "forbidden-mount",
        at: flag.at,
        message: `\`${key}\` would give "${name}" the host`,
        hint: ENGINE_HINT,
      };
    }
  }
  if (hasEngine) {
    const message = `"${name}" has the Docker socket, and so the host and every key on it`;
    yield {
      severity: "warning",
      code: "host-access",
      at: image.locate("claw.privilege.docker-socket"),
      message,
      hint: "run it on a machine of its own",
    };
  }
}

export function* mountPointsAreFree({ agents }: Fleet): Iterable<Diagnostic> {
  for (const { service, driver, surfaces } of agents) {
    const { contract, skills } = driver.paths;
    const taken = new Map([
      [contract, "its contract"],
      [skills, "its skills"],
      [MEMORY_FOLDER, "its memory"],
    ]);
    const wanted = [
      ...items(child(service.compose, "volumes")).map((item) => ({
        target: posix.resolve("/", parseVolume(item).target),
        at: item.at,
      })),
      ...surfaces.map((surface) => ({ target: mountPointOf(surface), at: surface.at })),
    ];
    for (const { target, at } of wanted) {
      if (!target) continue;
      const owner = taken.get(target);
      if (owner)
        yield {
          code: "mount-conflict",
          at,
          message: `${target} in "${service.name}" is taken by ${owner}`,
          hint: "mount it elsewhere, or remove it",
        };
      taken.set(target, `the mount on line ${at.line}`);
    }
  }
}
