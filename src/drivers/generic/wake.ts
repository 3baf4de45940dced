import { TURN_SECONDS, type Wake } from "#contracts/wake";
import type { RunnerAgent, RunnerProblem } from "../driver.ts";

export function wake({ service, settings }: RunnerAgent, to?: string): Wake | RunnerProblem {
  const command = settings.map(wakeCommandIn).findLast(Boolean);
  if (command) return { command, environment: to ? { CLAW_WAKE_TO: to } : undefined, timeout_seconds: TURN_SECONDS };
  return {
    code: "cannot-wake",
    about: "invoke",
    message: `"${service}" has no command with which to be woken`,
    hint: 'add `CONFIGURE generic config set wake.command ["program", "argument"]` to its Clawfile',
  };
}

/** Undefined for any other setting, and for a value that is no command. */
export function wakeCommandIn({ path, value }: RunnerAgent["settings"][number]): string[] | undefined {
  const isCommand = Array.isArray(value) && value.length > 0 && value.every((word) => typeof word === "string");
  return path.join(".") === "wake.command" && isCommand ? value : undefined;
}
