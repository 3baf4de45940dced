import { defineCommand } from "#command-line/command";
import { fileFlag, namesOf } from "../flags.ts";

export const invoke = defineCommand({
  description: "Run one turn in a running agent, and print its answer",
  examples: ['claw invoke analyst "What moved today?"', "claw invoke analyst --session review < notes.md"],
  args: {
    agent: { type: "positional", required: true, description: "The agent, or one replica of it", ...namesOf("agents") },
    message: { type: "positional", required: false, valueHint: "words...", description: "By default, standard input" },
    ...fileFlag,
    session: { type: "string", default: "operator", valueHint: "name", description: "The conversation to continue" },
  },
  async run({ args }) {
    const { invokeAgent } = await import("../fleet/invoke.ts");
    await invokeAgent({ file: args.file, agent: args.agent, words: args._.slice(1), session: args.session });
  },
});
