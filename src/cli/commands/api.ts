import { type Command, defineCommand, defineGroup } from "#command-line/command";
import { fileFlag } from "../flags.ts";

const common = {
  ...fileFlag,
  json: { type: "boolean", description: "Print JSON, as is the default in a pipe" },
  table: { type: "boolean", description: "Print for people, as is the default on a terminal" },
  principal: { type: "string", default: "claw-scheduler", valueHint: "name", description: "Whom to call as" },
  "exec-timeout": { type: "string", default: "15s", valueHint: "duration", description: "How long to wait" },
} as const;
const oneEntry = {
  id: { type: "positional", required: true, description: "Its id or name, from `list`" },
  ...common,
} as const;

const schedule = (): Promise<typeof import("../fleet/schedule.ts")> => import("../fleet/schedule.ts");

const list = defineCommand({
  description: "List the scheduled turns",
  examples: ["claw api schedule list"],
  args: common,
  run: async ({ args }) => (await schedule()).listEntries(args),
});

const get = defineCommand({
  description: "Show one, with its state",
  examples: ["claw api schedule get 3f9c2a71b0de"],
  args: oneEntry,
  run: async ({ args }) => (await schedule()).showEntry(args.id, args),
});

const pause = defineCommand({
  description: "Skip its slots until it is resumed",
  examples: ['claw api schedule pause 3f9c2a71b0de --until 2h --reason "markets are closed"'],
  args: {
    ...oneEntry,
    until: { type: "string", valueHint: "time", description: "Resume at this RFC 3339 time, or after this duration" },
    reason: { type: "string", valueHint: "text", description: "For whoever finds it paused" },
  },
  run: async ({ args }) => (await schedule()).pauseEntry(args.id, args.until, args.reason, args),
});

const fire = defineCommand({
  description: "Wake its agent now; exits 1 if that was skipped or failed",
  examples: ["claw api schedule fire 3f9c2a71b0de --bypass-pause"],
  args: {
    ...oneEntry,
    "bypass-when": { type: "boolean", description: "Even if its market is closed" },
    "bypass-pause": { type: "boolean", description: "Even if it is paused" },
  },
  async run({ args }) {
    const bypass = { bypass_when: args["bypass-when"], bypass_pause: args["bypass-pause"] };
    await (await schedule()).fireEntry(args.id, bypass, args);
  },
});

const plainAction = (name: string, description: string): Command =>
  defineCommand({
    description,
    examples: [`claw api schedule ${name} 3f9c2a71b0de`],
    args: oneEntry,
    run: async ({ args }) => (await schedule()).changeEntry(args.id, name, {}, args),
  });

export const api = defineGroup("Inspect and control scheduled turns, through the pod's claw-api", {
  schedule: defineGroup("Inspect and control scheduled turns", {
    list,
    get,
    pause,
    resume: plainAction("resume", "End its pause"),
    "skip-next": plainAction("skip-next", "Pass over its next slot"),
    "clear-skip-next": plainAction("clear-skip-next", "Undo skip-next"),
    fire,
  }),
});
