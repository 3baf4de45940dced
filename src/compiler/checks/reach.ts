// What an agent can really connect to, counting the operator's own networks, published ports and `network_mode`.
import { PROXY_SERVICE } from "#contracts/paths";
import type { Diagnostic, Placed } from "#diagnostics/diagnostic";
import type { Service } from "#pod/pod";
import { child, items, pairs, type Tree, text } from "#pod/tree";
import type { Agent, Fleet } from "../fleet.ts";

const LOOPBACK = /^(?:127\.|\[?::1\]?(?::|$)|localhost)/;

/** A container with a `network_mode` can join no network. */
export function* grantsCanBeWired({ facts, grants }: Fleet): Iterable<Diagnostic> {
  for (const name of new Set(grants.flatMap(({ from, to }) => [from, to]))) {
    const mode = child(facts.services.get(name)?.service.compose, "network_mode");
    if (!mode?.value) continue;
    const message = `"${name}" has a network_mode, so it cannot join the networks that link it to the rest of the pod`;
    yield { code: "cannot-connect", at: mode.at, message, hint: "remove `network_mode`" };
  }
}

/** The proxy's rules on tools, memory and models mean little to an agent that can call the service itself. */
export function* nothingGovernedIsInReach(fleet: Fleet): Iterable<Diagnostic> {
  const governed = new Set(
    fleet.grants.filter(({ from, reason }) => from === PROXY_SERVICE && reason !== "feed").map(({ to }) => to),
  );
  for (const { service, description } of [...governed].flatMap((name) => fleet.facts.services.get(name) ?? [])) {
    const offered = typeof description === "object" ? (description.descriptor.tools?.length ?? 0) : 0;
    const exposed = new Map<string, Placed<string[]>>();
    for (const agent of fleet.agents) {
      const route = routeBetween(agent, service, fleet);
      if (!route) continue;
      if (route.isGranted) yield* subsetIsMoot(agent, service.name, offered, route);
      else
        exposed.set(route.value, {
          value: [...(exposed.get(route.value)?.value.slice(0, 3) ?? []), agent.name],
          at: route.at,
        });
    }
    for (const [how, { value: names, at }] of exposed) {
      const who = `${names.slice(0, 3).join(", ")}${names.length > 3 ? " and others" : ""}`;
      const message = `${who} can call "${service.name}" directly, around the proxy, because ${how}`;
      yield {
        severity: "warning",
        code: "bypassable",
        at,
        message,
        hint: "close that way, or have the service check its callers itself",
      };
    }
  }
}

function* subsetIsMoot({ name, tools }: Agent, service: string, offered: number, { at }: Route): Iterable<Diagnostic> {
  const given = tools.filter(({ execution }) => execution.service === service).length;
  if (given === 0 || given === offered) return;
  const message = `"${name}" has ${given} of the ${offered} tools of "${service}", and this surface lets it call the others directly`;
  yield {
    severity: "warning",
    code: "bypassable",
    at,
    message,
    hint: "remove the surface, so that the tool list holds",
  };
}

/** The value says how, in words. */
export interface Route extends Placed<string> {
  isGranted?: boolean;
}

/** One way in which `agent` can open a connection to `service`; undefined if there is none. */
export function routeBetween(agent: Agent, service: Service, fleet: Fleet): Route | undefined {
  if (agent.service === service) return undefined;
  const surface = agent.surfaces.find(({ scheme, target }) => scheme === "service" && target === service.name);
  if (surface) return { value: "of a service:// surface", at: surface.at, isGranted: true };

  const [from, to] = [stackOf(agent.service, fleet), stackOf(service, fleet)];
  const mode = child(from.compose, "network_mode");
  if (from === to || text(mode) === "host")
    return {
      value: "of a network_mode",
      at: mode?.at ?? child(agent.service.compose, "network_mode")?.at ?? service.at,
    };
  if (text(mode) === "none") return undefined;

  const theirs = networksOf(to);
  for (const [network, { at }] of networksOf(from)) {
    if (theirs.has(network))
      return {
        value: `they share the network ${network}`,
        at: network === "claw-internal" ? (theirs.get(network)?.at ?? at) : at,
      };
  }
  const published = items(child(to.compose, "ports")).find(
    (port) => !LOOPBACK.test(text(child(port, "host_ip") ?? port) ?? ""),
  );
  return published && { value: "it publishes a port beyond the host's loopback", at: published.at };
}

/** The service whose network stack this one uses: itself, unless it has `network_mode: service:NAME`. */
function stackOf(service: Service, { facts }: Fleet): Service {
  const shared = /^service:(.+)/.exec(text(child(service.compose, "network_mode")) ?? "")?.[1];
  return facts.services.get(shared ?? "")?.service ?? service;
}

/** An agent that lists no networks is on `claw-internal` alone; any other such service is on `default`. */
function networksOf({ compose, isAgent }: Service): Map<string, Tree> {
  if (child(compose, "network_mode")) return new Map();
  const networks = pairs(child(compose, "networks"));
  if (isAgent) return networks.set("claw-internal", compose);
  return networks.size > 0 ? networks : networks.set("default", compose);
}
