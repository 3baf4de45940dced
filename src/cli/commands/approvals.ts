import { type ArgsDef, type CommandDef, defineCommand } from "citty";
import type { Decision } from "#contracts/approvals";
import { fileFlag, jsonFlag } from "../flags.ts";

const list = defineCommand({
  meta: { name: "list", description: "Show the calls that are waiting, with their arguments" },
  args: { ...fileFlag, ...jsonFlag },
  async run({ args }) {
    const { listApprovals } = await import("../approvals.ts");
    await listApprovals(args);
  },
});

const decisionArguments = {
  id: { type: "positional", required: true, description: "From `claw approvals list`" },
  reason: { type: "string", valueHint: "text", description: "Recorded; the model is told that of a denial" },
  ...fileFlag,
  ...jsonFlag,
} as const satisfies ArgsDef;

function deciding(
  name: string,
  verdict: Decision["verdict"],
  description: string,
): CommandDef<typeof decisionArguments> {
  return defineCommand({
    meta: { name, description },
    args: decisionArguments,
    async run({ args }) {
      const { decideApproval } = await import("../approvals.ts");
      await decideApproval(args.id, verdict, args);
    },
  });
}

export const approvals = defineCommand({
  meta: { name: "approvals", description: "Decide the tool calls that wait for a person" },
  subCommands: {
    list,
    approve: deciding("approve", "approved", "Let a call run, once"),
    deny: deciding("deny", "denied", "Refuse a call"),
  },
});
