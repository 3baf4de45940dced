import { defineCommand, defineGroup } from "#command-line/command";
import { fileFlag, namesOf } from "../flags.ts";

const exportTurns = defineCommand({
  description: "Print an agent's turns, oldest first, one JSON entry to a line",
  examples: [
    "claw history export analyst --after 1h",
    "claw history export analyst --limit 0 > analyst.jsonl  # all of it",
  ],
  args: {
    agent: {
      type: "positional",
      required: true,
      valueHint: "id",
      description: "The agent",
      ...namesOf("recordedAgents"),
    },
    ...fileFlag,
    after: { type: "string", valueHint: "time", description: "Only turns after this time, or since this long ago" },
    limit: { type: "string", valueHint: "n", description: "At most this many (default: 100; 0 for all)" },
  },
  async run({ args }) {
    const { exportHistory } = await import("../records/export-history.ts");
    await exportHistory(args);
  },
});

export const history = defineGroup("Read the record of agents' turns", { export: exportTurns });
