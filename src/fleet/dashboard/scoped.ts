// The dashboard's data, cut down to what a principal's scope covers.
import type { Place, Topology } from "#contracts/dashboard";
import type { Standing } from "#contracts/standing";
import { lastTurnAt } from "#dashboard/records/turns";
import type { FleetAgent } from "#dashboard/replies";
import type { ApiState } from "../api-state.ts";
import { ApiError } from "../http/api-error.ts";
import type { Call } from "../http/call.ts";
import type { Caller } from "../http/caller.ts";
import { askProxy } from "../pod/ask-proxy.ts";
import { statusOf } from "../pod/status.ts";

/** The agents whose records the caller may read. */
export function agentsOf(caller: Caller, { roster }: ApiState, among: "proxied" | "members" = "proxied"): string[] {
  return roster[among].filter((agent) => caller.covers(agent, "claw_ids")).map(({ name }) => name);
}

export async function fleetAgents({ caller }: Call, api: ApiState): Promise<FleetAgent[]> {
  const { roster, containers, overrides, settings } = api;
  const found = await containers.list();
  return roster.members
    .filter((member) => caller.covers(member, "services"))
    .flatMap(({ name: id, service, runner, isProxied }) => {
      if (!runner) return [];
      const status = overrides.isQuarantined(id) ? "quarantined" : statusOf(found.get(id));
      return { id, service, runner, status, isProxied, lastTurnAt: lastTurnAt(settings.historyRoot, id) };
    });
}

export async function visibleStanding({ caller }: Call, api: ApiState): Promise<Standing> {
  if (api.roster.proxied.length === 0) return { agents: [], providers: [] };
  const standing = (await askProxy(api.settings.proxy, "/internal/standing")) as Standing | undefined;
  if (!standing) throw new ApiError(502, "the proxy does not say how its agents stand");
  const visible = new Set(agentsOf(caller, api));
  return {
    agents: standing.agents.filter(({ id }) => visible.has(id)),
    providers: caller.hasWholePod ? standing.providers : [],
  };
}

/** The services in scope, and whatever they can reach. */
export function visibleTopology({ places, reaches }: Topology, caller: Caller, { roster }: ApiState): Topology {
  const services = new Set(
    roster.members.filter((one) => caller.covers(one, "services")).map(({ service }) => service),
  );
  const isVisible = ({ name }: Place): boolean => caller.hasWholePod || services.has(name);
  return { places: places.filter(isVisible), reaches: reaches.filter(({ from }) => isVisible(from)) };
}
