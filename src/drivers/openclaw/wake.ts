import { SESSION_WORD, TURN_SECONDS, type Wake } from "#contracts/wake";
import { isObject, objectsIn, parseObject, textOf } from "#json/values";
import type { RunnerAgent, RunnerProblem } from "../driver.ts";
import { type Destination, destinationOf } from "../shared/wakes.ts";

/** For its command to start, and to report a turn that ran out of time. */
const MARGIN_SECONDS = 30;

/** One turn through the running gateway. OpenClaw's own cron is not used, since the agent can edit that. */
export function wake(agent: RunnerAgent, to?: string): Wake | RunnerProblem {
  const destination = to === undefined ? undefined : destinationOf(to, agent);
  if (destination && "code" in destination) return destination;
  const delivery = destination ? deliveryFlags(destination) : [];
  const turn = ["--agent", "main", "--session-id", SESSION_WORD, "--message-file", "/dev/stdin"];
  return {
    command: ["openclaw", "agent", ...turn, "--timeout", String(TURN_SECONDS), "--json", ...delivery],
    timeout_seconds: TURN_SECONDS + MARGIN_SECONDS,
  };
}

export function answerIn(output: string): string {
  const result = parseObject(output)?.result;
  if (!isObject(result)) return output;
  return objectsIn(result.payloads)
    .map(({ text }) => textOf(text))
    .join("\n");
}

function deliveryFlags({ platform, target }: Destination): string[] {
  // On Discord and Slack a bare id could also be a user's.
  const address = platform === "telegram" || target.includes(":") ? target : `channel:${target}`;
  return ["--deliver", `--reply-channel=${platform}`, `--reply-to=${address}`];
}
