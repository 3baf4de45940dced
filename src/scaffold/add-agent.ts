import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { UserError } from "#diagnostics/user-error";
import { isWithin } from "#files/paths";
import { readText } from "#files/read";
import { realPath } from "#pod/paths";
import type { Pod, Service } from "#pod/pod";
import { withReplicas } from "#pod/replicas";
import { agentFiles } from "./agent-files.ts";
import { readExactly } from "./changes.ts";
import { parseAgentName, slug } from "./choices.ts";
import { envExample, gitignore } from "./dotfiles.ts";
import { type Layout, pathsOf } from "./layout.ts";
import type { NewAgent } from "./new-agent.ts";
import { type Proposal, warningsAbout } from "./proposal.ts";
import { serviceOf } from "./service.ts";
import { Variables, variablePrefix } from "./variables.ts";
import { withService } from "./yaml-text.ts";

export interface Placement {
  layout: Layout;
  /** A contract that other agents may have too, from the pod's folder. It is written only if it is not there. */
  sharedContract?: string;
}

export function proposeAgent(pod: Pod, agent: NewAgent, { layout, sharedContract }: Placement): Proposal {
  const variables = new Variables(variablePrefix(agent.name));
  const paths = { ...pathsOf(agent.name, layout), ...(sharedContract && { contract: sharedContract }) };
  const service = serviceOf(agent, { pod: pod.name, defaults: pod.block, paths, variables });
  const before = readExactly(pod.file) ?? "";
  const isKept = (path: string): boolean => path === sharedContract && existsSync(join(pod.folder, path));
  return {
    changes: [
      ...agentFiles(agent, paths).filter(({ path }) => !isKept(path)),
      { path: basename(pod.file), before, text: withService(before, agent.name, service) },
      ...envExample(pod.folder, variables.examples),
      ...gitignore(pod.folder),
    ],
    variables: [...variables.examples.keys()].filter((name) => !pod.variables.has(name)),
    warnings: warningsAbout(agent, pod.block),
  };
}

/** Names that differ only in letter case or punctuation would share an image and their variables. */
export function parseUnusedName(text: string, { services }: Pod): string {
  const name = parseAgentName(text);
  const taken = services.flatMap(withReplicas).find((other) => slug(other) === slug(name));
  if (taken === undefined) return name;
  throw new UserError(`the pod already has a service "${taken}"`, "choose another name");
}

/** The path of an existing contract, from the pod's folder. */
export function parseContract(text: string, { folder }: Pod): string {
  const path = resolve(folder, text);
  if (isWithin(folder, realPath(path)) && statSync(path, { throwIfNoEntry: false })?.isFile()) {
    return relative(folder, realPath(path));
  }
  throw new UserError(`${text} is not a file in ${folder}`, "name a contract by its path from the pod's folder");
}

/** Flat if the pod keeps the Clawfiles of all its agents beside the pod file. */
export function usualLayout({ folder, services }: Pod): Layout {
  const builds = services.flatMap(({ isAgent, build }) => (isAgent && build ? [build.file] : []));
  return builds.length > 0 && builds.every((file) => dirname(file) === folder) ? "flat" : "canonical";
}

/** Whether some agent of the pod is behind the proxy, or there is no agent yet to go by. */
export function usesProxy({ services }: Pod): boolean {
  const agents = services.filter(({ isAgent }) => isAgent);
  const isProxied = ({ block, build }: Service): boolean =>
    Boolean(block.cllama?.length) || /^\s*CLLAMA\s/im.test((build && readText(build.file)) ?? "");
  return agents.length === 0 || agents.some(isProxied);
}

/** The primary models of the pod's agents. */
export function modelsInUse({ services }: Pod): string[] {
  return services.flatMap(({ block, build }) => {
    const inClawfile = /^\s*MODEL\s+primary\s+(\S+)/im.exec((build && readText(build.file)) ?? "")?.[1];
    return block.models?.primary ?? inClawfile ?? [];
  });
}
