import type { RunnerAgent, RunnerProblem } from "../driver.ts";

/** Refuses the `webhook://` surfaces past the `most` that the runner can serve. */
export function webhookProblems({ service, webhooks }: RunnerAgent, most = 0): RunnerProblem[] {
  return webhooks.slice(most).map(({ name }) => ({
    code: "surface-unsupported",
    about: "surfaces",
    message: `the runner of "${service}" cannot serve webhook://${name}`,
    hint: "remove the surface, or use CLAW_TYPE hermes",
  }));
}

/** Each webhook's token, under the name by which the agent's container has it. */
export function webhookSecrets(webhooks: RunnerAgent["webhooks"]): Record<string, string> {
  return Object.fromEntries(webhooks.map(({ name, token }) => [webhookVariable(name), token]));
}

export function webhookVariable(name: string): string {
  return `CLAW_WEBHOOK_${name.toUpperCase().replace(/\W/g, "_")}_TOKEN`;
}
