// The ways around a seal that Compose offers. Each is an error.
import type { Diagnostic, Place } from "#diagnostics/diagnostic";
import type { Service } from "#pod/pod";
import { child, items, pairs, type Tree, text } from "#pod/tree";
import type { Agent, Fleet } from "../fleet.ts";
import { hasEngine } from "./host-access.ts";
import { stackOf } from "./routes.ts";

const GRANT_HINT = "remove it, and grant each service that the agent needs as `service://NAME`";

/** Compose keys that a sealed agent cannot have, and what each would do. */
const FORBIDDEN_KEYS: Record<string, { effect: string; hint: string }> = {
  networks: { effect: "would give it another way out", hint: GRANT_HINT },
  network_mode: { effect: "would take it off its network", hint: GRANT_HINT },
  dns: { effect: "would take its lookups past the proxy", hint: "remove it" },
  ports: { effect: "cannot be published from its closed network", hint: "remove it, or give the agent `egress: open`" },
};

/** With these, a process can take another agent's address or leave its network. */
const FORBIDDEN_CAPABILITY = /^(?:CAP_)?(?:ALL|NET_RAW|NET_ADMIN|SYS_ADMIN|SYS_MODULE)$/i;

/** The networks that carry sealed agents, and whose members and settings only `claw` decides. */
const SEALED_NETWORK = /^claw-sealed(?:$|-)/;

export function* sealsHold(fleet: Fleet): Iterable<Diagnostic> {
  const sealed = fleet.agents.filter(({ seal }) => seal);
  if (sealed.length === 0) return;
  for (const agent of sealed) yield* waysOut(agent);
  const sealedServices = new Set(sealed.map(({ service }) => service));
  for (const service of fleet.pod.services) yield* waysIn(service, sealedServices, fleet);

  const declared = Object.keys(fleet.pod.compose.networks ?? {}).find((name) => SEALED_NETWORK.test(name));
  if (declared) {
    yield broken(fleet.pod.locate(), `the pod defines the network ${declared}, which claw must make`, "remove it");
  }
}

function* waysOut(agent: Agent): Iterable<Diagnostic> {
  const { name, service, image } = agent;
  for (const [key, { effect, hint }] of Object.entries(FORBIDDEN_KEYS)) {
    const setting = child(service.compose, key);
    if (setting && isSet(setting)) yield broken(setting.at, `"${name}" is sealed, and \`${key}\` ${effect}`, hint);
  }
  for (const capability of items(child(service.compose, "cap_add"))) {
    if (!FORBIDDEN_CAPABILITY.test(text(capability)?.trim() ?? "")) continue;
    const message = `"${name}" is sealed, and with ${text(capability)} it could pass for another agent`;
    yield broken(capability.at, message, "remove it");
  }
  if (hasEngine(agent)) {
    const message = `"${name}" is sealed, and with the Docker socket it could start a container that is not`;
    yield broken(image.locate("claw.privilege.docker-socket"), message, "remove it, or give the agent `egress: open`");
  }
}

function* waysIn(service: Service, sealed: Set<Service>, fleet: Fleet): Iterable<Diagnostic> {
  const { name, compose } = service;
  const stack = stackOf(service, fleet);
  if (stack !== service && sealed.has(stack)) {
    const message = `"${name}" would share the address of "${stack.name}", which is sealed`;
    yield broken(child(compose, "network_mode")?.at ?? service.at, message, GRANT_HINT);
  }
  for (const [network, { at }] of pairs(child(compose, "networks"))) {
    if (SEALED_NETWORK.test(network)) yield broken(at, `"${name}" would be a way out of ${network}`, GRANT_HINT);
  }
}

function isSet(setting: Tree): boolean {
  return Boolean(text(setting)) || pairs(setting).size > 0;
}

function broken(at: Place, message: string, hint: string): Diagnostic {
  return { code: "broken-seal", at, message, hint };
}
