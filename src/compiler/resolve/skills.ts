import { API_SERVICE, API_URL } from "#contracts/fleet";
import { urlOf } from "#pod/service-url";
import type { Documents, ServiceFacts, Skill } from "../facts.ts";
import { descriptorOf } from "../facts.ts";
import type { PlacedSurface } from "../fleet.ts";
import type { Resolving } from "./resolving.ts";

const API_MANUAL = `# claw-api

The fleet's own API is at ${API_URL}. Send \`Authorization: Bearer $CLAW_API_TOKEN\`.
A 403 means that your principal lacks the verb or the scope.

- \`GET /fleet/status\`: the state of each service.
- \`GET /fleet/logs?service=NAME&lines=100\`: recent output.
- \`GET /fleet/metrics?claw_id=ID&since=1h\`: an agent's turns, errors and cost.
- \`GET /fleet/alerts?since=15m\`: what needs attention.
- \`GET /schedule\`: scheduled turns.
- \`POST /fleet/restart\` and \`POST /fleet/quarantine\` with \`{"service": NAME}\`.
- \`POST /fleet/budget/set\` with \`{"claw_id", "limit_usd", "max_requests", "window"}\`.
- \`POST /fleet/model/restrict\` with \`{"claw_id", "allowed_models"}\`.
`;

/** The operator's skills, over the generated ones of the same name: service manuals and `reference` includes. */
export function resolveSkills(
  { skills, includes }: Documents,
  surfaces: PlacedSurface[],
  { facts }: Resolving,
): Skill[] {
  const byFile = new Map<string, Skill>();
  for (const { target } of surfaces.filter(({ scheme }) => scheme === "service")) {
    const provider = facts.services.get(target);
    const shipped = provider?.image.manual;
    // Two services may well both ship a SKILL.md.
    const file = shipped && !byFile.has(shipped.file) ? shipped.file : `surface-${target}.md`;
    const text = shipped?.text ?? (provider ? fallbackManual(provider) : API_MANUAL);
    byFile.set(file, { file, text, description: `How to use ${provider ? target : API_SERVICE}` });
  }
  for (const { id, extension, text, description } of includes.filter(({ mode }) => mode === "reference")) {
    byFile.set(`include-${id}${extension}`, { file: `include-${id}${extension}`, text, description });
  }
  for (const { value: skill } of skills) byFile.set(skill.file, skill);
  return [...byFile.values()];
}

function fallbackManual(provider: ServiceFacts): string {
  const { service } = provider;
  const paragraphs = [
    `# ${service.name}`,
    descriptorOf(provider)?.description,
    `It is at ${urlOf(service)}. It ships no manual; CLAWDAPUS.md has what is known of it.`,
  ];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}
