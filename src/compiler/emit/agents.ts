import { MEMORY_FOLDER, POD_FOLDERS } from "#contracts/folders";
import { PROXY_SERVICE, PROXY_URL } from "#contracts/network";
import type { Driver } from "#drivers/driver";
import type { Agent, Fleet } from "../fleet.ts";
import { hasEngine } from "../fleet.ts";
import type { Mount, Workload } from "../plan.ts";
import { mountPointOf } from "../resolve/surfaces.ts";
import { type Part, type PartFile, PROCESS_LIMIT, readOnly, writable } from "./part.ts";
import { runnerAgent } from "./runner-agent.ts";
import { wakeLabel } from "./schedule.ts";
import { handleVariables, serviceWorkload } from "./services.ts";
import { layOutSkill } from "./skill-layout.ts";
import { TRACK_BIN, TRACK_LOGS, trackedPath, trackWrappers } from "./track.ts";

/** Read-only files, by their path in the container, and the paths that are mounted to put them there. */
interface Handed {
  files: Record<string, string | Uint8Array>;
  mounted: string[];
}

export function emitAgents(fleet: Fleet): Part[] {
  const handles = handleVariables(fleet);
  return fleet.agents.flatMap((agent) => {
    const base = serviceWorkload(agent.service, handles, fleet);
    return agent.ids.map((id, ordinal) =>
      emitReplica(agent, id, agent.ids.length > 1 ? asReplica(base, id, ordinal) : base, fleet),
    );
  });
}

function asReplica(base: Workload, name: string, ordinal: number): Workload {
  return {
    ...base,
    name,
    ordinal,
    aliases: [base.service],
    labels: { ...base.labels, "claw.ordinal": String(ordinal) },
  };
}

function emitReplica(agent: Agent, id: string, base: Workload, fleet: Fleet): Part {
  const { driver, image } = agent;
  const runner = runnerAgent(agent, id, fleet);
  const setUp = driver.setUp(runner);
  const { proxy } = runner;
  const root = `${POD_FOLDERS.runtime}/agents/${id}`;
  const handed = handedFiles(agent, setUp.files);
  const state = stateFolders(agent, id);

  const workload: Workload = {
    ...base,
    kind: "agent",
    runner: agent.type,
    models: agent.models,
    labels: { ...base.labels, ...wakeLabel(driver, runner) },
    environment: {
      ...base.environment,
      CLAW_MANAGED: "true",
      CLAW_MEMORY_DIR: MEMORY_FOLDER,
      ...(agent.documents.persona && { CLAW_PERSONA_DIR: driver.paths.persona }),
      ...(proxy && { CLAW_SELF_HISTORY_URL: `${PROXY_URL}/history` }),
      ...(image.tracked.length > 0 && { PATH: trackedPath(agent) }),
      ...setUp.environment,
    },
    secrets: {
      ...base.secrets,
      ...(proxy && { CLLAMA_TOKEN: proxy.token, CLAW_SELF_HISTORY_TOKEN: proxy.token }),
      ...setUp.secrets,
    },
    mounts: [
      ...state.map(([path, target]) => writable(path, target)),
      ...runnerVolumes(driver, id),
      ...handed.mounted.map((path) => readOnly(root + path, path)),
      ...surfaceMounts(agent, fleet),
    ],
    scratch: driver.scratch,
    user: image.runtimeUser ?? (driver.user && `${driver.user.uid}:${driver.user.gid}`),
    entrypoint: setUp.entrypoint,
    command: setUp.command,
    init: driver.needsInit,
    confinement: { readOnlyRoot: driver.readOnlyRoot, capabilities: driver.capabilities, processLimit: PROCESS_LIMIT },
    health: driver.health,
    engineAccess: hasEngine(agent),
    ...(agent.seal && { sealed: true }),
    after: proxy || agent.seal ? [PROXY_SERVICE] : [],
  };
  const files = Object.entries(handed.files).map(
    ([path, content]): PartFile => ({
      path: root + path,
      content,
      // A runner's config may hold its tokens.
      class: path in setUp.files && !path.endsWith(".md") ? "secret" : "config",
      live: false,
      executable: path.startsWith(TRACK_BIN),
    }),
  );
  return { workload, files, folders: [...new Set(state.map(([path]) => path))] };
}

/** Named by agent and never by runner, so that they follow it across a change of `CLAW_TYPE`. */
function stateFolders({ name, driver, image }: Agent, id: string): [path: string, target: string][] {
  const memory = `${POD_FOLDERS.memory}/${name}/memory`;
  const folders: [string, string][] = [
    [memory, MEMORY_FOLDER],
    [`${POD_FOLDERS.skills}/${id}/skills`, driver.paths.skills],
  ];
  if (driver.paths.memory) folders.push([memory, driver.paths.memory]);
  if (image.tracked.length > 0) folders.push([`${POD_FOLDERS.tracked}/${id}`, TRACK_LOGS]);
  return folders;
}

/** Volumes and not folders, since a database is not safe on every engine's bind mounts. */
function runnerVolumes({ type, state = [] }: Driver, id: string): Mount[] {
  return state.map((target) => ({
    source: { kind: "volume", name: `claw-state-${id}-${type}${target.replace(/\W+/g, "-")}` },
    target,
    writable: true,
  }));
}

function handedFiles({ driver, skills, documents, image }: Agent, fromDriver: Record<string, string>): Handed {
  const handed: Handed = { files: { ...fromDriver }, mounted: Object.keys(fromDriver) };
  const addFolder = (folder: string, files: Handed["files"]): void => {
    for (const [path, content] of Object.entries(files)) handed.files[`${folder}/${path}`] = content;
    if (Object.keys(files).length > 0) handed.mounted.push(folder);
  };
  for (const skill of skills) {
    const { files, mounted } = layOutSkill(skill, driver);
    Object.assign(handed.files, files);
    handed.mounted.push(mounted);
  }
  addFolder(driver.paths.persona, documents.persona ?? {});
  addFolder(TRACK_BIN, trackWrappers(image.tracked));
  return handed;
}

function surfaceMounts({ surfaces }: Agent, { facts }: Fleet): Mount[] {
  return surfaces.flatMap((surface): Mount[] => {
    const target = mountPointOf(surface);
    if (!target) return [];
    // The path that was checked is the one that is mounted, wherever a symlink points later.
    const path = facts.realPaths.get(surface.target) ?? target;
    return [
      {
        source: surface.scheme === "volume" ? { kind: "volume", name: surface.target } : { kind: "host", path },
        target,
        writable: surface.writable,
      },
    ];
  });
}
