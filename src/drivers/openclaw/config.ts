import type { ModelSlot } from "#contracts/agent-files";
import type { JsonObject } from "#contracts/json";
import { splitRef } from "#contracts/providers";
import type { RunnerAgent } from "../driver.ts";
import { withSettings } from "../settings.ts";
import { chatConfig, connectedPlatforms } from "./chat.ts";

export const WORKSPACE = "/claw";
export const GATEWAY_PORT = 18_789;
/** A private name: a built-in provider would cut its own prefix off the model's ref before the proxy saw it. */
export const PROVIDER = "cllama";

/** OpenClaw's own limits on one prompt file, and on the others together. */
const FILE_CHARACTERS = 20_000;
const OTHER_FILES_CHARACTERS = 60_000;

/** openclaw.json */
export function configOf(agent: RunnerAgent): JsonObject {
  return withSettings(generatedConfig(agent), agent.settings);
}

/** OpenClaw does not read CLAWDAPUS.md, so the map goes into the file that it does. */
export function fullContract({ contract, infrastructureMap }: RunnerAgent): string {
  return `${contract.trimEnd()}\n\n${infrastructureMap}`;
}

/** Everything that would spend tokens or call home unasked is off. `CONFIGURE` can turn each back on. */
export function generatedConfig(agent: RunnerAgent): JsonObject {
  return {
    gateway: { mode: "local", bind: "loopback", port: GATEWAY_PORT },
    update: { checkOnStart: false },
    models: { catalogRefresh: { enabled: false }, ...proxyProvider(agent) },
    agents: { defaults: agentDefaults(agent) },
    memory: { search: { provider: "none" } },
    skills: { workshop: { autonomous: { mode: "off" } } },
    plugins: {
      // Without a proxy it needs its providers' plugins, which a list would shut out.
      ...(agent.proxy && { allow: ["memory-core", ...connectedPlatforms(agent).map(({ name }) => name)] }),
      entries: { "memory-core": { config: { dreaming: { enabled: false } } } },
    },
    ...chatConfig(agent),
  };
}

function agentDefaults(agent: RunnerAgent): JsonObject {
  const refsIn = (slots: RegExp): string[] =>
    agent.models.filter(({ slot }) => slots.test(slot)).map(({ ref }) => (agent.proxy ? `${PROVIDER}/${ref}` : ref));
  // A file over the limit silently loses its middle.
  const contractRoom = Math.max(FILE_CHARACTERS, fullContract(agent).length);
  return {
    workspace: WORKSPACE,
    skipBootstrap: true,
    bootstrapMaxChars: contractRoom,
    bootstrapTotalMaxChars: contractRoom + OTHER_FILES_CHARACTERS,
    userTimezone: agent.timezone,
    heartbeat: { every: "0m" },
    model: { primary: refsIn(/^primary$/)[0], fallbacks: refsIn(/^fallback(-\d+)?$/) },
  };
}

function proxyProvider({ proxy, models }: RunnerAgent): JsonObject {
  if (!proxy) return {};
  const provider = {
    baseUrl: `${proxy.url}/v1`,
    apiKey: "${CLLAMA_TOKEN}",
    api: "openai-completions",
    timeoutSeconds: 600,
    models: [...new Set(models.map(({ ref }) => ref))].map(modelEntry),
  };
  return { mode: "replace", providers: { [PROVIDER]: provider } };
}

function modelEntry(ref: ModelSlot["ref"]): JsonObject {
  const isAnthropic = splitRef(ref)?.provider === "anthropic";
  return {
    id: ref,
    name: ref,
    ...(isAnthropic ? { api: "anthropic-messages" } : { compat: { supportsUsageInStreaming: true } }),
  };
}
