import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import Type from "typebox";
import { readJson, readText } from "#files/read";
import { redactValue } from "#text/redact";
import type { ApiState } from "../api-state.ts";
import { ApiError } from "../http/api-error.ts";
import type { Call } from "../http/call.ts";
import { agentsWithLiveContext, liveContext } from "../pod/live-context.ts";

export async function listAgents({ caller }: Call, { roster, settings }: ApiState): Promise<object> {
  const live = await agentsWithLiveContext(settings.proxy);
  const agents = roster.proxied
    .filter((agent) => caller.covers(agent, "services", "claw_ids"))
    .map(({ name, service, runner }) => ({
      claw_id: name,
      service,
      claw_type: runner,
      has_live_context: live.has(name),
    }));
  return { agents };
}

/** All that was compiled for an agent, read from the files that the proxy governs it by. */
export function showContract(call: Call, { roster, settings }: ApiState): unknown {
  const { name } = call.agent(call.id, roster.proxied, "services", "claw_ids");
  const path = (...parts: string[]): string => join(settings.contextRoot, name, ...parts);
  const json = (...parts: string[]): unknown => readJson(Type.Unknown(), path(...parts)) ?? null;
  const credentials = existsSync(path("service-auth")) ? readdirSync(path("service-auth")) : [];
  return redactValue({
    claw_id: name,
    agents_md: readText(path("AGENTS.md")) ?? "",
    clawdapus_md: readText(path("CLAWDAPUS.md")) ?? "",
    metadata: json("metadata.json"),
    feeds: json("feeds.json"),
    tools: json("tools.json"),
    memory: json("memory.json"),
    context_blocks: json("context-blocks.json"),
    service_auth: Object.fromEntries(
      credentials
        .filter((file) => file.endsWith(".json"))
        .map((file) => [basename(file, ".json"), json("service-auth", file)]),
    ),
  });
}

export async function showLiveContext(call: Call, { roster, settings }: ApiState): Promise<unknown> {
  const { name } = call.agent(call.id, roster.proxied, "services", "claw_ids");
  const snapshot = await liveContext(settings.proxy, name);
  if (!snapshot) throw new ApiError(404, `"${name}" has had no turn since the proxy started`);
  return redactValue(snapshot);
}
