import type { RunnerAgent, RunnerProblem } from "../driver.ts";
import { withSettings } from "../settings.ts";
import { generatedConfig, PROVIDER } from "./config.ts";

/** Keys that decide where model calls go, and so must stay as generated. */
const PINNED = [
  /^models\.mode$/,
  new RegExp(`^models\\.providers\\.(?!${PROVIDER}\\.(timeoutSeconds|models)\\b)`),
  /^(models|memory|agents)\..*\b(baseUrl|apiKey)$/,
  /^(auth|proxy)\./,
  /^env\..*(_PROXY|_BASE_URL|_API_KEY|_TOKEN)$/i,
  /(^|\.)\$include\b/,
];
/** Keys that name a model for OpenClaw to talk to. */
const NAMES_MODEL =
  /^(agents|hooks|channels|cron)\.(?!.*\bmemory(Search)?\.).*(\bmodel|Model|\.primary|\.fallbacks\.\d+)$/;
const NAMES_EMBEDDER = /(^|\.)(memory\.search|memorySearch)\.(provider|fallback)$/;
const HARMLESS_EMBEDDERS: unknown[] = ["none", "local", PROVIDER];

/** Refuses each `CONFIGURE` line that would send model traffic anywhere but to the proxy. */
export function detourProblems(agent: RunnerAgent): RunnerProblem[] {
  if (!agent.proxy) return [];
  const config = generatedConfig(agent);
  const generated = leavesOf(config);
  return agent.settings.flatMap((setting) => {
    // One line can replace a whole branch, so what counts is the result and not the path.
    const configured = leavesOf(withSettings(config, [setting]));
    const keys = new Set([...generated.keys(), ...configured.keys()]);
    const changed = [...keys].filter((key) => generated.get(key) !== configured.get(key));
    const detour = changed.find((key) => isDetour(key, configured.get(key)));
    if (!detour) return [];
    return {
      code: "configure-bypasses-proxy",
      about: `CONFIGURE ${setting.path.join(".")}`,
      message: `CONFIGURE ${setting.path.join(".")} would take model traffic around the proxy, through ${detour}`,
      hint: `choose models with MODEL, name one as "${PROVIDER}/<provider>/<model>", and set addresses in cllama-env`,
    };
  });
}

function isDetour(key: string, value: unknown): boolean {
  if (PINNED.some((pattern) => pattern.test(key))) return true;
  if (NAMES_EMBEDDER.test(key)) return !HARMLESS_EMBEDDERS.includes(value);
  return NAMES_MODEL.test(key) && typeof value === "string" && !value.startsWith(`${PROVIDER}/`);
}

/** Every plain value in `value`, by its dotted path. */
function leavesOf(value: unknown, path: string[] = []): Map<string, unknown> {
  if (typeof value !== "object" || value === null) return new Map([[path.join("."), value]]);
  return new Map(Object.entries(value).flatMap(([key, child]) => [...leavesOf(child, [...path, key])]));
}
