import { defineCommand, defineGroup } from "#command-line/command";
import { fileFlag, namesOf } from "../flags.ts";

const serviceArguments = {
  service: {
    type: "positional",
    required: true,
    valueHint: "name",
    description: "The memory service",
    ...namesOf("memoryServices"),
  },
  ...fileFlag,
  url: { type: "string", description: "Call the service here, and not through the pod's proxy" },
  "auth-token": { type: "string", valueHint: "token", description: "A bearer token in place of the pod's own" },
} as const;

const backfill = defineCommand({
  description: "Replay recorded turns to a memory service",
  examples: ["claw memory backfill team-memory --after 48h"],
  args: {
    ...serviceArguments,
    agent: {
      type: "string",
      valueHint: "id,...",
      description: "Only these agents (default: all that use it)",
      ...namesOf("recordedAgents"),
    },
    after: { type: "string", valueHint: "time", description: "Only turns after this time, or since this long ago" },
    limit: { type: "string", valueHint: "n", description: "At most this many for each agent (default: 0, for all)" },
  },
  async run({ args, rawArgs }) {
    const { countFlag, listFlag, timeFlag } = await import("#command-line/flag-values");
    const { backfillMemory } = await import("../memory/backfill.ts");
    const { findMemoryService } = await import("../memory/memory-service.ts");
    const range = { after: timeFlag("after", args.after), limit: countFlag("limit", args.limit, 0) };
    const choice = { ...args, agents: listFlag("agent", rawArgs), token: args["auth-token"] };
    await backfillMemory(findMemoryService(choice, "retain"), range);
  },
});

const forget = defineCommand({
  description: "Make a memory service forget recorded turns, and keep them out of backfills",
  examples: ['claw memory forget team-memory --agent analyst --entry-id "$ID" --reason "asked by its subject"'],
  args: {
    ...serviceArguments,
    agent: {
      type: "string",
      required: true,
      valueHint: "id,...",
      description: "Whose turns they are",
      ...namesOf("recordedAgents"),
    },
    "entry-id": { type: "string", required: true, valueHint: "id,...", description: "Their ids in history" },
    reason: { type: "string", valueHint: "text", description: "Sent to the service, and kept in the tombstones" },
  },
  async run({ args, rawArgs }) {
    const { listFlag } = await import("#command-line/flag-values");
    const { forgetEntries } = await import("../memory/forget.ts");
    const { findMemoryService } = await import("../memory/memory-service.ts");
    const choice = { ...args, agents: listFlag("agent", rawArgs), token: args["auth-token"] };
    await forgetEntries(findMemoryService(choice, "forget"), listFlag("entry-id", rawArgs), args.reason);
  },
});

export const memory = defineGroup("Fill a memory service from history, or make it forget", { backfill, forget });
