// Mistakes that would otherwise show only when an agent's first turn fails.
import { KNOWN_PROVIDERS, PROVIDER_KEY_VARIABLES, splitRef } from "#contracts/providers";
import type { Diagnostic, Problem } from "#diagnostics/diagnostic";
import { suggest } from "#text/nearest";
import type { Agent, Fleet } from "../fleet.ts";
import { placeOfModel } from "../resolve/models.ts";

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

/** A providers.json may hold any provider and key, so a pod that has one is not judged. */
export function* modelsHaveProviders({ agents, facts, proxy }: Fleet): Iterable<Diagnostic> {
  if (!proxy || facts.hasProvidersFile) return;
  const governed = agents.filter(({ proxied }) => proxied);
  if (![...proxy.keys()].some((name) => PROVIDER_KEY_VARIABLES.has(name))) return yield* withoutAnyKey(governed);
  const isSet = (name: string): boolean => Boolean(proxy.get(name)?.value.trim());
  // The proxy sends a model whose provider has no key to OpenRouter.
  if (KNOWN_PROVIDERS.get("openrouter")?.keyVariables.some(isSet)) return;

  for (const agent of governed) {
    for (const model of agent.models) {
      const problem = obstacleTo(model.ref, proxy, isSet);
      if (problem) yield { ...problem, severity: "warning", at: placeOfModel(agent, model) };
    }
  }
}

export function* upstreamsAreOutsideTheProxy({ proxy }: Fleet): Iterable<Diagnostic> {
  for (const [name, { value, at }] of proxy ?? []) {
    if (!name.endsWith("_URL") || !LOOPBACK.test(URL.parse(value)?.hostname ?? "")) continue;
    yield {
      severity: "warning",
      code: "loopback-upstream",
      at,
      message: `${name} points at the proxy's own container`,
      hint: "name a service of the pod, or host.docker.internal for this machine",
      sensitive: true,
    };
  }
}

/** Said once, since it has one cure, however many agents there are. */
function* withoutAnyKey(agents: Agent[]): Iterable<Diagnostic> {
  const keyFor = (ref = ""): string[] | undefined => KNOWN_PROVIDERS.get(splitRef(ref)?.provider ?? "")?.keyVariables;
  const agent = agents.find(({ models }) => !models.some(({ ref }) => keyFor(ref)?.length === 0));
  if (!agent) return;
  const variable = keyFor(agent.models[0]?.ref)?.[0] ?? "OPENROUTER_API_KEY";
  yield {
    severity: "warning",
    code: "no-provider-key",
    at: agent.service.locate("cllama-env"),
    message: `the proxy has no provider key, so every model call of "${agent.name}" will fail`,
    hint: `add \`cllama-env: { ${variable}: "\${${variable}}" }\` to its x-claw, and put the key in .env`,
  };
}

function obstacleTo(
  ref: string,
  given: ReadonlyMap<string, unknown>,
  isSet: (variable: string) => boolean,
): Problem | undefined {
  const name = splitRef(ref)?.provider ?? "";
  const provider = KNOWN_PROVIDERS.get(name);
  if (!provider) {
    const message = `the proxy knows no provider "${name}"`;
    return { code: "no-provider", message, hint: suggest(name, KNOWN_PROVIDERS.keys()) };
  }
  const [variable] = provider.keyVariables;
  if (!variable || provider.keyVariables.some(isSet)) return undefined;
  const hint = given.has(variable) ? `${variable} is empty: put the key in .env` : `set ${variable} in \`cllama-env\``;
  return { code: "no-provider", message: `the proxy has no key for ${ref}`, hint };
}
