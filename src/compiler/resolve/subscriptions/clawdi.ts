// An agent may subscribe to `clawdi` though the pod declares no such service. We then add it.
import type { ManagedTool, MemoryManifest } from "#contracts/agent-files";
import { CLAWDI_PORT, CLAWDI_SERVICE, CLAWDI_TOOLS } from "#contracts/clawdi";
import type { Placed } from "#diagnostics/diagnostic";
import { suggest } from "#text/nearest";
import type { Resolving } from "../resolving.ts";
import { asBearer } from "./provider.ts";

const BASE_URL = `http://${CLAWDI_SERVICE}:${CLAWDI_PORT}`;
/** It hands a model a secret, so `all` does not include it. */
const BY_NAME_ONLY = "vault_resolve";

export function isAddedClawdi(service: string | undefined, { facts }: Pick<Resolving, "facts">): boolean {
  return service === CLAWDI_SERVICE && !facts.services.has(service);
}

export function clawdiMemory(timeout_ms: number, { tokens }: Resolving): MemoryManifest {
  return {
    version: 1,
    service: CLAWDI_SERVICE,
    base_url: BASE_URL,
    recall: { path: "/recall", timeout_ms },
    retain: { path: "/retain" },
    forget: { path: "/forget" },
    auth: asBearer(tokens(CLAWDI_SERVICE)),
  };
}

export function clawdiTools(allowed: Placed<string>[], { pod, tokens, report }: Resolving): ManagedTool[] {
  const names = Object.keys(CLAWDI_TOOLS);
  for (const { value, at } of allowed.filter(({ value }) => value !== "all" && !names.includes(value))) {
    report({
      code: "unknown-tool",
      at,
      message: `"${CLAWDI_SERVICE}" has no tool "${value}"`,
      hint: suggest(value, names),
    });
  }
  return Object.entries(CLAWDI_TOOLS)
    .filter(([name]) => allowed.some(({ value }) => value === name || (value === "all" && name !== BY_NAME_ONLY)))
    .map(([name, { description, inputSchema }]) => ({
      name: `${CLAWDI_SERVICE}.${name}`,
      description,
      inputSchema: { ...inputSchema },
      execution: {
        transport: "http",
        method: "POST",
        path: `/pods/${encodeURIComponent(pod.name)}/agents/{claw_id}/tools/${name}`,
        service: CLAWDI_SERVICE,
        base_url: BASE_URL,
        auth: asBearer(tokens(CLAWDI_SERVICE)),
      },
    }));
}
