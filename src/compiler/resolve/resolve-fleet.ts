import type { Placed, Report } from "#diagnostics/diagnostic";
import type { Pod } from "#pod/pod";
import type { Facts } from "../facts.ts";
import type { Agent, Fleet } from "../fleet.ts";
import type { TokenSource } from "../sources.ts";
import { resolveAgent } from "./agent.ts";
import { portFrom, resolveDashboardPort } from "./dashboard.ts";
import { grantsOf } from "./grants.ts";
import { resolvePrincipals } from "./principals.ts";
import { findService, type Resolving } from "./resolving.ts";
import { feedRegistry } from "./subscriptions/feeds.ts";

export function resolveFleet(
  pod: Pod,
  facts: Facts,
  tokens: TokenSource,
  vaultValues: Map<string, string>,
  report: Report,
): Fleet {
  const undescribed = new Set<string>();
  const base = { pod, facts, tokens, undescribed, report };
  const dashboardPort = resolveDashboardPort(base);
  const resolving: Resolving = { ...base, principals: resolvePrincipals(base, dashboardPort !== undefined) };
  const channelMemory = pod.block["channel-memory"];
  if (channelMemory) findService(channelMemory.service, pod.locate("channel-memory", "service"), resolving);

  const registry = feedRegistry(resolving);
  const agents = [...facts.services.values()]
    .filter(({ service }) => service.isAgent)
    .map((agent) => resolveAgent(agent, registry, resolving));
  const handles = agents.flatMap(({ name, handles }) =>
    Object.entries(handles).map(([platform, handle]) => ({ platform, service: name, handle })),
  );
  const hasProxy = agents.some(({ proxied, seal }) => proxied || seal);
  const fleet = {
    pod,
    facts,
    tokens,
    agents,
    handles: Map.groupBy(handles, ({ platform }) => platform),
    proxy: hasProxy ? poolProxyEnvironment(agents, vaultValues, report) : undefined,
    principals: resolving.principals,
    dashboardPort,
    adminPort: hasProxy ? portFrom("CLLAMA_UI_PORT", base) : undefined,
    undescribed,
  };
  return { ...fleet, grants: grantsOf(fleet) };
}

/** There is one proxy, so it takes the `cllama-env` of all agents. The first value of a name wins. */
function poolProxyEnvironment(
  agents: Agent[],
  vaultValues: Map<string, string>,
  report: Report,
): Map<string, Placed<string>> {
  const pooled = new Map<string, Placed<string>>();
  for (const { service } of agents) {
    for (const [name, written] of Object.entries(service.block["cllama-env"] ?? {})) {
      const value = vaultValues.get(written) ?? written;
      const at = service.locate("cllama-env", name);
      const first = pooled.get(name);
      if (!first) pooled.set(name, { value, at });
      else if (first.value !== value) {
        const message = `the pod has one proxy, and it takes ${name} from line ${first.at.line}`;
        const hint = "set it once, under the pod's `cllama-defaults.env`";
        report({ severity: "warning", code: "conflicting-proxy-env", at, message, hint, sensitive: true });
      }
    }
  }
  return pooled;
}
