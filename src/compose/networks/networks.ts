import type { Plan, Workload } from "#compiler/plan";
import { PROXY_SERVICE } from "#contracts/paths";

/** Agents and the proxy. It reaches the internet. */
export const AGENT_NETWORK = "claw-internal";
/** Infra that needs the internet or a published port, and that no agent may reach without a grant. */
const UPLINK_NETWORK = "claw-uplink";

export interface Network {
  name: string;
  /** A closed network reaches neither the internet nor the host. */
  closed: boolean;
  members: Set<string>;
}

/**
 * The networks that let through what the plan grants. Each granted service has a closed one, shared with its callers,
 * so a caller of one service gains no way to another, and a new agent changes no service's networks.
 */
export function networksOf({ workloads, grants }: Plan): Network[] {
  const networks = new Map<string, Network>();
  const join = (name: string, closed: boolean, ...members: string[]): void => {
    const network = networks.get(name) ?? { name, closed, members: new Set() };
    for (const member of members) network.members.add(member);
    networks.set(name, network);
  };

  const homes = new Map(workloads.map((workload) => [workload.name, homeOf(workload)]));
  for (const [name, home] of homes) if (home) join(home, false, name);

  const services = new Map(workloads.map(({ name, service }) => [name, service]));
  for (const { from, to } of grants) {
    if (homes.get(from) === AGENT_NETWORK && homes.get(to) === AGENT_NETWORK) continue;
    // A network of the proxy's own would bring together every service that calls it.
    const host = to === PROXY_SERVICE ? from : to;
    join(`claw-to-${services.get(host)}`, true, from, to);
  }
  return [...networks.values()];
}

function homeOf({ name, kind }: Workload): string | undefined {
  if (kind === "agent" || name === PROXY_SERVICE) return AGENT_NETWORK;
  return kind === "infra" ? UPLINK_NETWORK : undefined;
}
