import { defineCommand, defineGroup } from "#command-line/command";
import { fileFlag } from "../flags.ts";

const exportHistory = defineCommand({
  description: "Print an agent's turns, oldest first, one JSON entry to a line",
  examples: [
    "claw history export analyst --after 1h",
    "claw history export analyst --limit 0 > analyst.jsonl  # all of it",
  ],
  args: {
    agent: { type: "positional", required: true, valueHint: "id", description: "The agent" },
    ...fileFlag,
    after: { type: "string", valueHint: "time", description: "Only turns after this time, or since this long ago" },
    limit: { type: "string", valueHint: "n", description: "At most this many (default: 100; 0 for all)" },
  },
  async run({ args }) {
    const { DEFAULT_PAGE, readHistory } = await import("#history/history-reader");
    const { countFlag, timeFlag } = await import("#command-line/flag-values");
    const { agentRecords, locateRecords, warnOfDamage } = await import("../records/locate-records.ts");
    const { printAll } = await import("#command-line/stream-output");

    const after = timeFlag("after", args.after);
    const limit = (countFlag("limit", args.limit, 0) ?? DEFAULT_PAGE) || Number.POSITIVE_INFINITY;
    const turns = readHistory(agentRecords(locateRecords(args.file), args.agent), { after, onDamage: warnOfDamage });

    function* page(): Generator<string> {
      let printed = 0;
      for (const turn of turns) {
        if (printed++ < limit) yield `${turn.entry()}\n`;
        else
          return args.limit
            ? undefined
            : console.error(`there are more than ${limit} turns: add --limit 0 for all of them`);
      }
    }
    await printAll(page());
  },
});

export const history = defineGroup("Read the record of agents' turns", { export: exportHistory });
