import { stringify } from "yaml";
import type { Driver, RunnerAgent } from "../driver.ts";

/** Runners keep their notes in `<workspace>/memory`, and with this workspace that is the agent's portable memory. */
export const WORKSPACE = "/claw";

export const WORKSPACE_PATHS: Driver["paths"] = {
  contract: `${WORKSPACE}/AGENTS.md`,
  infrastructureMap: `${WORKSPACE}/CLAWDAPUS.md`,
  skills: `${WORKSPACE}/skills`,
  persona: `${WORKSPACE}/persona`,
};

/** The files of a persona that go into the prompt. Any others are there for the agent to read. */
export const PERSONA_FILES = ["SOUL.md", "IDENTITY.md", "USER.md"];

/**
 * The contract and the map, and the files of the persona that the runner `reads` from its workspace by itself.
 * Whatever it would not read is added to the contract.
 */
export function promptFiles(agent: RunnerAgent, paths: Driver["paths"], reads: string[]): Record<string, string> {
  return {
    [paths.contract]: instructions(agent, reads),
    [paths.infrastructureMap]: agent.infrastructureMap,
    ...Object.fromEntries(personaTexts(agent, reads).map(([name, text]) => [`${WORKSPACE}/${name}`, text])),
  };
}

/** No runner reads CLAWDAPUS.md, so the map goes into the file that it does read. */
export function instructions(agent: RunnerAgent, reads: string[]): string {
  const unread = PERSONA_FILES.filter((name) => !reads.includes(name));
  const parts = [...personaTexts(agent, unread).map(([, text]) => text), agent.contract, agent.infrastructureMap];
  return `${parts.map((part) => part.trimEnd()).join("\n\n")}\n`;
}

/** Quotes what YAML 1.1, which Python reads, would take for a boolean: `off`, `no`. */
export function yamlFile(config: unknown): string {
  return stringify(config, { compat: "yaml-1.1", blockQuote: "literal", lineWidth: 0 });
}

function personaTexts({ persona }: RunnerAgent, names: string[]): [name: string, text: string][] {
  return names.filter((name) => name in persona).map((name) => [name, new TextDecoder().decode(persona[name])]);
}
