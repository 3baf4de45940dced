import type { ScheduleEntry } from "#contracts/schedule";
import { WAKE_LABEL } from "#contracts/wake";
import type { Driver, RunnerAgent } from "#drivers/driver";
import type { Agent, Fleet, Invocation } from "../fleet.ts";
import { runnerAgent } from "./runner-agent.ts";

/** One entry for each invocation of each replica. */
export function scheduleOf(agent: Agent, fleet: Fleet): ScheduleEntry[] {
  const { name: service, type, timezone, driver, invocations } = agent;
  if (invocations.length === 0 || !agent.service.active) return [];
  return agent.ids.flatMap((agent_id) => {
    const runner = runnerAgent(agent, agent_id, fleet);
    return invocations.flatMap((invocation) => {
      const { schedule, message, name, to, when } = invocation;
      const wake = driver.wake(runner, to);
      if ("code" in wake) return [];
      const entry = { id: idOf(agent_id, invocation), service, agent_id, schedule, timezone, message, name, to, when };
      return { ...entry, wake: { adapter: `${type}-exec`, target: agent_id, ...wake } };
    });
  });
}

/** With this, `claw invoke` needs nothing but the container. */
export function wakeLabel(driver: Driver, runner: RunnerAgent): Record<string, string> {
  const wake = driver.wake(runner);
  return "code" in wake ? {} : { [WAKE_LABEL]: JSON.stringify(wake) };
}

/** The same from one `up` to the next, so that a pause lasts. */
function idOf(agentId: string, { origin, schedule, message }: Invocation): string {
  return Bun.SHA256.hash([agentId, origin, schedule.trim(), message.trim()].join("|"), "hex").slice(0, 12);
}
