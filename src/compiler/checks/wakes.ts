import type { Diagnostic } from "#diagnostics/diagnostic";
import { DRIVERS } from "#drivers/drivers";
import { runnerAgent } from "../emit/runner-agent.ts";
import type { Fleet } from "../fleet.ts";

export function* scheduledAgentsCanBeWoken(fleet: Fleet): Iterable<Diagnostic> {
  for (const agent of fleet.agents) {
    const { name, type = "", driver, ids, invocations } = agent;
    if (invocations.length === 0 || !DRIVERS.has(type)) continue;
    const runner = runnerAgent(agent, ids[0] ?? name, fleet);
    const reported = new Set<string>();
    for (const { to, at } of invocations) {
      const wake = driver.wake(runner, to);
      if (!("code" in wake) || reported.has(wake.message)) continue;
      reported.add(wake.message);
      yield { code: wake.code, at, message: wake.message, hint: wake.hint };
    }
  }
}
