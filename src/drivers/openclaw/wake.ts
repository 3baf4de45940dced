import { isObject, objectsIn, parseObject, textOf } from "#contracts/json";
import { SESSION_WORD, TURN_SECONDS, type Wake } from "#contracts/wake";
import type { ChatPlatform, RunnerAgent, RunnerProblem } from "../driver.ts";

/** For its command to start, and to report a turn that ran out of time. */
const MARGIN_SECONDS = 30;

/** One turn through the running gateway. OpenClaw's own cron is not used, since the agent can edit that. */
export function wake(agent: RunnerAgent, to?: string): Wake | RunnerProblem {
  const delivery = to === undefined ? [] : deliveryFlags(to, agent.platforms);
  if (!delivery) {
    return {
      code: "unknown-destination",
      about: "invoke",
      message: `it is not clear on which platform "${agent.service}" is to post to "${to}"`,
      hint: "list the channel under one of its handles, or write `to` as `platform:id` for a platform that it is on",
    };
  }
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

function deliveryFlags(to: string, platforms: ChatPlatform[]): string[] | undefined {
  const named = platforms.find(({ name }) => to.toLowerCase().startsWith(`${name}:`));
  const target = named ? to.slice(named.name.length + 1) : to;
  const listing = platforms.find(({ handle }) =>
    handle?.guilds.some(({ channels }) => channels.some(({ id }) => id === target)),
  );
  const platform = named ?? listing ?? (platforms.length === 1 ? platforms[0] : undefined);
  if (!platform) return undefined;
  // On Discord and Slack a bare id could also be a user's.
  const address = platform.name === "telegram" || target.includes(":") ? target : `channel:${target}`;
  return ["--deliver", `--reply-channel=${platform.name}`, `--reply-to=${address}`];
}
