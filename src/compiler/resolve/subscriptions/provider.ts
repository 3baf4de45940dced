// What tools, feeds and memory have in common: each is taken from another service's descriptor.
import { blocking, type Diagnostic, type Place } from "#diagnostics/diagnostic";
import type { Service } from "#pod/pod";
import type { Description, ServiceFacts } from "../../facts.ts";
import { descriptorOf } from "../../facts.ts";
import type { Resolving } from "../resolving.ts";

/** The description of a service from which an agent wants something. Its absence is reported. */
export function descriptionOf(
  { service, description }: ServiceFacts,
  at: Place,
  resolving: Resolving,
): Description | undefined {
  if (typeof description === "object") return description;
  if (description === "unknown") resolving.report(unknownDescriptor(service, at));
  if (description === "none") {
    const hint = "put a .claw-describe.json in its image, or name one with `x-claw.describe-file`";
    reportUndescribed(
      service,
      { code: "missing-descriptor", at, message: `"${service.name}" has no descriptor`, hint },
      resolving,
    );
  }
  return undefined;
}

export function unknownDescriptor({ name, image, build }: Service, at: Place): Diagnostic {
  const message = `this cannot be checked: the descriptor of "${name}" may be in ${image}, which is not here`;
  return blocking({
    code: "descriptor-unavailable",
    at,
    message,
    hint: `run \`claw ${build ? "build" : "pull"}\`, or \`claw up --fix\``,
  });
}

export function reportUndescribed({ name }: Service, diagnostic: Diagnostic, { undescribed, report }: Resolving): void {
  undescribed.add(name);
  report(diagnostic);
}

/** The token with which the proxy calls `provider` for `agent`. It is the agent's own, so a service can tell them apart. */
export function bearerToken(
  agent: Service,
  provider: ServiceFacts,
  at: Place,
  { report }: Resolving,
): string | undefined {
  const { service } = provider;
  const auth = descriptorOf(provider)?.auth;
  if (auth?.type !== "bearer" || !auth.env) return bridgeToken(service);
  const token = agent.environment.get(auth.env)?.value?.trim();
  if (token) return token;
  const message = `"${service.name}" wants a token from ${auth.env}, which "${agent.name}" does not have`;
  report({ code: "missing-service-token", at, message, hint: `set ${auth.env} in the environment of "${agent.name}"` });
  return undefined;
}

/** A bridge has one token for all of its callers, and only the proxy needs to know it. */
function bridgeToken({ block, environment }: Service): string | undefined {
  return (block["mcp-stdio"] && environment.get("CLAW_MCP_STDIO_AUTH_TOKEN")?.value?.trim()) || undefined;
}

export function asBearer(token: string | undefined): { type: "bearer"; token: string } | undefined {
  return token === undefined ? undefined : { type: "bearer", token };
}
