import type { Plan } from "#compiler/plan";

/** The services whose agents have no seal. */
export function openAgentsIn({ workloads }: Plan): string[] {
  const open = workloads.filter(({ kind, sealed }) => kind === "agent" && !sealed);
  return [...new Set(open.map(({ service }) => service))];
}

export function describeOpenAgents(names: string[]): string {
  return `${names.join(", ")} ${names.length > 1 ? "are" : "is"} open to the whole internet; an \`egress\` list seals an agent`;
}
