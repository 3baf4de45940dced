import { existsSync } from "node:fs";
import { join } from "node:path";
import { POD_FOLDERS } from "#contracts/folders";
import { UserError } from "#diagnostics/user-error";
import { deploymentFiles } from "../deployment.ts";
import type { Layout } from "../document/compose-file.ts";
import { generatedFile } from "../generated.ts";
import { refuseForeignFiles } from "../host/foreign-files.ts";
import { closeFolders, type FileChange, fileChanges, makeFolder } from "../host/host-files.ts";
import type { KeptPersonas } from "../host/personas.ts";
import type { LastingTokens } from "../host/tokens.ts";
import type { DockerImages } from "../images.ts";
import { awaitAbandonedCompose, settleReplacements } from "./leftovers.ts";
import { type Handover, neededHandovers } from "./ownership.ts";
import { refuseTakenDashboardPort } from "./ports.ts";
import { containerChanges, type Survey, survey } from "./survey.ts";

/** All that one `up` will change, worked out before any of it is. */
export interface Rollout {
  layout: Layout;
  found: Survey;
  files: FileChange[];
  handovers: Handover[];
  /** Running containers hold on to folders that the operator has deleted. */
  lostRuntimeFolder: boolean;
}

/** What a plan was compiled from. A rollout remembers it for the commands that follow. */
export interface Provenance {
  /** Fingerprints of the pod's files, taken as they were read: one may have been edited since, during a build. */
  inputs: Record<string, string>;
  images: DockerImages;
  personas: KeptPersonas;
  tokens: LastingTokens;
}

export async function prepareRollout(
  layout: Layout,
  { inputs, images, personas, tokens }: Provenance,
): Promise<Rollout> {
  const { pod, plan } = layout;
  refuseForeignFiles(pod.folder);
  await awaitAbandonedCompose(pod.folder);
  const first = await survey(layout, images);
  const found = (await settleReplacements(first.containers)) ? await survey(layout, images) : first;
  refuseMissingImages(layout, found);
  await refuseTakenDashboardPort(layout, found);

  const hadRuntimeFolder = existsSync(join(pod.folder, POD_FOLDERS.runtime));
  for (const path of [POD_FOLDERS.runtime, ...plan.folders.map((folder) => folder.path)]) makeFolder(pod.folder, path);
  closeFolders(pod.folder);
  const handovers = await neededHandovers(layout, found, images);

  const generated = generatedFile.holding({ version: 1, project: found.resolved.name, pod: pod.name, inputs });
  const files = fileChanges(pod.folder, [
    tokens.file(),
    images.file(),
    personas.file(),
    generated,
    ...deploymentFiles(layout),
  ]);
  return { layout, found, files, handovers, lostRuntimeFolder: !hadRuntimeFolder && found.containers.length > 0 };
}

function refuseMissingImages({ pod }: Layout, { resolved, images }: Survey): void {
  const missing = Object.values(resolved.services).filter(({ image }) => !images.has(image));
  if (missing.length === 0) return;
  const commands = new Set(missing.map(({ build }) => (build ? "`claw build`" : "`claw pull`")));
  throw new UserError(
    `${pod.name} needs images that are not here: ${[...new Set(missing.map(({ image }) => image))].join(", ")}`,
    `run ${[...commands].join(" and ")}, or \`claw up --fix -d\``,
  );
}

/** Whether the very containers that the last `up` verified are running, and are what is wanted now. */
export function leavesContainersAlone({ layout, found, handovers, lostRuntimeFolder }: Rollout): boolean {
  const { applied, resolved, containers } = found;
  return (
    Bun.deepEquals(applied?.resolved, resolved) &&
    Bun.deepEquals(applied?.containerIds.toSorted(), containers.map(({ id }) => id).sort()) &&
    containers.every(({ health }) => health?.status !== "starting") &&
    containerChanges(layout, found).length === 0 &&
    handovers.length === 0 &&
    !lostRuntimeFolder
  );
}
