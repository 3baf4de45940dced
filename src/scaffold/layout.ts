export const LAYOUTS = ["canonical", "flat"] as const;
export type Layout = (typeof LAYOUTS)[number];

/** Where an agent's files go, from the pod's folder. */
export interface AgentPaths {
  clawfile: string;
  contract: string;
  persona: string;
  /** Its `build:` in the pod file. */
  build: string | { context: string; dockerfile: string };
}

export function pathsOf(name: string, layout: Layout): AgentPaths {
  if (layout === "flat") {
    const clawfile = `Clawfile.${name}`;
    const build = { context: ".", dockerfile: clawfile };
    return { clawfile, contract: `AGENTS-${name}.md`, persona: `persona-${name}`, build };
  }
  const home = `agents/${name}`;
  return {
    clawfile: `${home}/Clawfile`,
    contract: `${home}/AGENTS.md`,
    persona: `${home}/persona`,
    build: `./${home}`,
  };
}
