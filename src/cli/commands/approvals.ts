import { jsonFlag } from "#command-line/arguments";
import { type Command, defineCommand, defineGroup } from "#command-line/command";
import type { Decision } from "#contracts/approvals";
import { fileFlag } from "../flags.ts";

const list = defineCommand({
  description: "Show the calls that are waiting, with their arguments",
  examples: ["claw approvals list"],
  args: { ...fileFlag, ...jsonFlag },
  async run({ args }) {
    const { listApprovals } = await import("../fleet/approvals.ts");
    await listApprovals(args);
  },
});

const decisionArguments = {
  id: { type: "positional", required: true, description: "From `claw approvals list`" },
  reason: { type: "string", valueHint: "text", description: "Recorded; the model is told that of a denial" },
  ...fileFlag,
  ...jsonFlag,
} as const;

function deciding(name: string, verdict: Decision["verdict"], description: string): Command {
  return defineCommand({
    description,
    examples: [`claw approvals ${name} "$ID" --reason "checked with the desk"`],
    args: decisionArguments,
    async run({ args }) {
      const { decideApproval } = await import("../fleet/approvals.ts");
      await decideApproval(args.id, verdict, args);
    },
  });
}

export const approvals = defineGroup("Decide the tool calls that wait for a person", {
  list,
  approve: deciding("approve", "approved", "Let a call run, once"),
  deny: deciding("deny", "denied", "Refuse a call"),
});
