// How a turn is started in a running agent from outside: by the scheduler, or by `claw invoke`.
import Type, { type Static } from "typebox";

/** The label under which an agent's container carries its Wake, as JSON. */
export const WAKE_LABEL = "claw.wake";
/** A word of a command that stands for the id of the conversation. */
export const SESSION_WORD = "{session}";
export const TURN_SECONDS = 300;

export const Wake = Type.Object({
  command: Type.Array(Type.String(), {
    minItems: 1,
    description: "Run in the agent's container without a shell. The message is its standard input.",
  }),
  environment: Type.Optional(Type.Record(Type.String(), Type.String())),
  timeout_seconds: Type.Number({ exclusiveMinimum: 0 }),
});
export type Wake = Static<typeof Wake>;

/** The command and the variables for one turn in the conversation `session`. */
export function inSession(wake: Wake, session: string): { command: string[]; environment: string[] } {
  const variables = { ...wake.environment, CLAW_WAKE_SESSION: session };
  return {
    command: wake.command.map((word) => (word === SESSION_WORD ? session : word)),
    environment: Object.entries(variables).map(([name, value]) => `${name}=${value}`),
  };
}
