// What an agent can really connect to, counting the operator's own networks, published ports and `network_mode`.
import { PROXY_SERVICE } from "#contracts/paths";
import type { Placed } from "#diagnostics/diagnostic";
import type { Service } from "#pod/pod";
import { child, items, pairs, type Tree, text } from "#pod/tree";
import type { Agent, Fleet } from "../fleet.ts";

const LOOPBACK = /^(?:127\.|\[?::1\]?(?::|$)|localhost)/;

/** The value says how, in words. */
export interface Route extends Placed<string> {
  /** Whether the pod grants it on purpose. */
  isGranted?: boolean;
}

/** One way in which `agent` can open a connection to `service`; undefined if there is none. */
export function routeBetween(agent: Agent, service: Service, fleet: Fleet): Route | undefined {
  if (agent.service === service) return undefined;
  const surface = agent.surfaces.find(({ scheme, target }) => scheme === "service" && target === service.name);
  if (surface) return { value: "of this surface", at: surface.at, isGranted: true };
  // A grant is a network that both are on, and so leads both ways.
  if (service.isAgent && fleet.grants.some(({ from, to }) => from === service.name && to === agent.name))
    return { value: `"${service.name}" is granted it as a service`, at: service.locate("surfaces") };
  // A sealed agent has no other way to anything, and only its like share its network.
  const isSealed = (one: Service): boolean =>
    one.isAgent && fleet.agents.some((other) => other.seal && other.service === one);
  if (agent.seal)
    return isSealed(service) ? { value: "they share the network claw-sealed", at: service.at } : undefined;
  if (isSealed(service)) return undefined;

  const [from, to] = [stackOf(agent.service, fleet), stackOf(service, fleet)];
  const mode = child(from.compose, "network_mode");
  if (from === to || text(mode) === "host") {
    return {
      value: "of a network_mode",
      at: mode?.at ?? child(agent.service.compose, "network_mode")?.at ?? service.at,
    };
  }
  if (text(mode) === "none") return undefined;

  const theirs = networksOf(to, fleet);
  for (const [network, { at }] of networksOf(from, fleet)) {
    if (theirs.has(network)) {
      return {
        value: `they share the network ${network}`,
        at: network === "claw-internal" ? (theirs.get(network)?.at ?? at) : at,
      };
    }
  }
  const published = items(child(to.compose, "ports")).find(
    (port) => !LOOPBACK.test(text(child(port, "host_ip") ?? port) ?? ""),
  );
  return published && { value: "it publishes a port beyond the host's loopback", at: published.at };
}

/** The service whose network stack this one uses: itself, unless it has `network_mode: service:NAME` or `container:NAME`. */
export function stackOf(service: Service, { facts, pod }: Fleet): Service {
  const [kind, name = ""] = text(child(service.compose, "network_mode"))?.split(":") ?? [];
  if (kind === "container")
    return pod.services.find(({ compose }) => text(child(compose, "container_name")) === name) ?? service;
  return (kind === "service" && facts.services.get(name)?.service) || service;
}

/** An agent is on `claw-internal`, and any other service that lists no networks on `default`. Grants add theirs. */
function networksOf({ name, compose, isAgent }: Service, { grants }: Fleet): Map<string, Tree> {
  if (child(compose, "network_mode")) return new Map();
  const networks = pairs(child(compose, "networks"));
  if (isAgent) networks.set("claw-internal", compose);
  else if (networks.size === 0) networks.set("default", compose);
  for (const { from, to } of grants) {
    if (to !== PROXY_SERVICE && (from === name || to === name)) networks.getOrInsert(`claw-to-${to}`, compose);
  }
  return networks;
}
