// What `up` would do. Nothing here writes a file or touches a running container.
import { compilePod } from "#compiler/compile-pod";
import type { ImageSource } from "#compiler/sources";
import { composeFileText, deploymentFiles, layOut } from "#compose/deployment";
import type { Layout } from "#compose/document/compose-file";
import { isInPlace } from "#compose/host/host-files";
import { keptPersonas } from "#compose/host/personas";
import { lastingTokens } from "#compose/host/tokens";
import { DockerImages, imagesIfEngine } from "#compose/images";
import { type PowerChange, powerChanges, powersOf } from "#compose/rollout/powers";
import { type ContainerChange, containerChanges, survey } from "#compose/rollout/survey";
import { formatTable } from "#text/table";
import { planFrom, podFrom } from "../pod/load.ts";
import { existingPod } from "../pod/locate.ts";
import { describeOpenAgents, openAgentsIn } from "./open-agents.ts";
import { operatorVault } from "./operator-vault.ts";

export interface Forecast {
  powers: PowerChange[];
  containers: ContainerChange[];
  /** Files that would reach a running container without a restart. */
  liveFiles: string[];
  /** The agents that have no seal. */
  open: string[];
}

export async function composeFileOf(flag?: string): Promise<string> {
  const { file, folder } = existingPod(flag);
  return composeFileText(await layoutOf(file, await imagesIfEngine(folder)));
}

export async function forecastOf(flag?: string): Promise<Forecast> {
  const { file, folder } = existingPod(flag);
  const images = new DockerImages(folder);
  const layout = await layoutOf(file, images);
  const found = await survey(layout, images);
  const containers = containerChanges(layout, found);

  const starting = new Set(containers.map(({ service }) => service));
  const live = new Set(
    layout.plan.files.filter((one) => one.live && !starting.has(one.reader)).map(({ path }) => path),
  );
  return {
    powers: powerChanges(found.applied?.powers ?? {}, powersOf(layout.plan, found.resolved)),
    containers,
    liveFiles: deploymentFiles(layout)
      .filter((one) => live.has(one.path) && !isInPlace(folder, one))
      .map(({ path }) => path),
    open: openAgentsIn(layout.plan),
  };
}

export function formatForecast({ powers, containers, liveFiles, open }: Forecast): string {
  const powerRows = powers.map(({ agent, change, kind, what }) => [agent, change, kind, what]);
  const containerRows = containers.map(({ service, action, reasons }) => [service, action, reasons.join(", ")]);
  return [
    powers.length > 0
      ? formatTable(["AGENT", "CHANGE", "KIND", "WHAT"], powerRows)
      : "No agent gains or loses anything.",
    containers.length > 0 ? formatTable(["SERVICE", "ACTION", "CHANGED"], containerRows) : "No container restarts.",
    ...(liveFiles.length > 0 ? [["Updated in place:", ...liveFiles].join("\n  ")] : []),
    ...(open.length > 0 ? [describeOpenAgents(open)] : []),
  ].join("\n\n");
}

async function layoutOf(file: string, images: ImageSource | undefined): Promise<Layout> {
  const pod = podFrom(file);
  const compilation = await compilePod(pod, {
    images,
    personas: keptPersonas(pod.folder).source,
    tokens: lastingTokens(pod.folder).source,
    vault: operatorVault(pod.folder),
    strict: false,
  });
  return layOut(pod, planFrom(compilation));
}
