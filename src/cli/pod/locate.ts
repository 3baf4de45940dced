import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { changedInputs, generatedFile } from "#compose/generated";
import { COMPOSE_FILE, POD_FILE } from "#contracts/paths";
import { UserError } from "#diagnostics/user-error";

export interface PodLocation {
  /** The pod file as the operator named it. It need not exist. */
  file: string;
  /** Absolute. Everything that is generated or recorded is in here. */
  folder: string;
}

export interface GeneratedPod extends PodLocation {
  /** The pod's own name. */
  pod: string;
  /** The name under which Compose knows its containers. */
  project: string;
}

/** The pod that `-f` names: a file, or a folder with a claw-pod.yml. By default, the one here. */
export function locatePod(flag: string = POD_FILE): PodLocation {
  const file = statSync(flag, { throwIfNoEntry: false })?.isDirectory() ? join(flag, POD_FILE) : flag;
  const folder = dirname(resolve(file));
  if (!existsSync(folder)) throw new UserError(`there is no folder ${folder}`, "check the path after -f");
  return { file, folder: realpathSync(folder) };
}

/** A pod that `claw up` has been run on, whatever has changed since. */
export function generatedPod(flag?: string): GeneratedPod & { inputs: Record<string, string> } {
  const location = locatePod(flag);
  const generated = generatedFile.read(location.folder);
  if (generated) return { ...location, ...generated };
  throw new UserError(`no pod has been brought up in ${location.folder}`, "run `claw up -d`, or name the pod with -f");
}

/** A pod whose compose file still says what the pod's own files do. */
export function currentPod(flag?: string): GeneratedPod {
  const { inputs, ...pod } = generatedPod(flag);
  const hint = "run `claw up -d` to apply the change; `claw down` works regardless";
  if (!existsSync(join(pod.folder, COMPOSE_FILE))) throw new UserError(`${COMPOSE_FILE} is gone`, hint);
  if (flag && !(basename(pod.file) in inputs))
    throw new UserError(`${COMPOSE_FILE} was not made from ${pod.file}`, hint);
  const changed = changedInputs(pod.folder, inputs);
  if (changed.length > 0) throw new UserError(`${COMPOSE_FILE} is stale: ${changed.join(", ")} changed`, hint);
  return pod;
}
