import type { JsonObject } from "#contracts/json";
import type { RunnerAgent, RunnerProblem } from "../driver.ts";
import { withSettings } from "./settings.ts";

/** Whether this value, at this dotted path of a runner's config, could lead a model call away from the proxy. */
export type IsDetour = (key: string, value: unknown) => boolean;

/** Refuses each `CONFIGURE` line that would send model traffic anywhere but to the proxy. */
export function detourProblems(agent: RunnerAgent, config: JsonObject, isDetour: IsDetour): RunnerProblem[] {
  if (!agent.proxy) return [];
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
      hint: "choose models with MODEL, and set providers' addresses and keys in cllama-env",
    };
  });
}

/** For keys that must stay as generated, whatever the value. */
export function pinned(...patterns: RegExp[]): IsDetour {
  return (key) => patterns.some((pattern) => pattern.test(key));
}

/** Every plain value in `value`, by its dotted path. */
function leavesOf(value: unknown, path: string[] = []): Map<string, unknown> {
  if (typeof value !== "object" || value === null) return new Map([[path.join("."), value]]);
  return new Map(Object.entries(value).flatMap(([key, child]) => [...leavesOf(child, [...path, key])]));
}
