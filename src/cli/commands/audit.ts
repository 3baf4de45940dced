import { jsonFlag } from "#command-line/arguments";
import { defineCommand } from "#command-line/command";
import { UserError } from "#diagnostics/user-error";
import { fileFlag } from "../flags.ts";

const verify = defineCommand({
  description: "Check that no recorded line was changed, removed or reordered",
  examples: [
    "claw audit verify > head.txt  # keep this file on another machine",
    "claw audit verify --head head.txt  # later: is all of that still there?",
  ],
  args: {
    ...fileFlag,
    head: {
      type: "string",
      valueHint: "file",
      description: "Also check against the digest that an earlier run printed",
    },
    ...jsonFlag,
  },
  async run({ args }) {
    const { verifyAndReport } = await import("../records/verify-report.ts");
    await verifyAndReport(args);
  },
});

export const audit = defineCommand({
  description: "Sum up what each agent did and spent",
  examples: [
    "claw audit --since 24h",
    "claw audit --claw analyst --type error,intervention  # why it was refused",
    "claw audit --type egress  # what sealed agents tried to reach",
  ],
  args: {
    ...fileFlag,
    since: { type: "string", valueHint: "1h", description: "Only events since this long ago, or since this time" },
    claw: { type: "string", valueHint: "id", description: "Only this agent" },
    type: { type: "string", valueHint: "type,...", description: "Only events of these types, and list them" },
    events: { type: "boolean", description: "List each event" },
    ...jsonFlag,
  },
  subCommands: { verify },
  async run({ args }) {
    const { generatedFile } = await import("#compose/generated");
    const { readAudit } = await import("#history/audit-reader");
    const { timeFlag } = await import("#command-line/flag-values");
    const { currentPod, locatePod } = await import("../pod/locate.ts");
    const { auditJson, auditText } = await import("../records/audit-report.ts");
    const { egressText } = await import("../records/egress-report.ts");
    const { agentRecords, locateRecords, warnOfDamage } = await import("../records/locate-records.ts");
    const { printAll } = await import("#command-line/stream-output");

    const query = { since: timeFlag("since", args.since), types: await typesOf(args.type), agentId: args.claw };
    if (generatedFile.read(locatePod(args.file).folder)) currentPod(args.file);
    const records = locateRecords(args.file);
    if (args.claw) agentRecords(records, args.claw);

    let skipped = 0;
    const events = readAudit(records.root, { ...query, onDamage: args.json ? () => skipped++ : warnOfDamage });
    if (query.types?.join() === "egress" && !args.json && !args.events) return printAll([egressText(events)]);
    const listsEvents = Boolean(args.events || args.type);
    await printAll(
      args.json ? auditJson(records.pod, events, () => skipped) : auditText(records.pod, events, listsEvents),
    );
  },
});

async function typesOf(flag: string | undefined): Promise<string[] | undefined> {
  const { AUDIT_TYPES } = await import("#contracts/audit");
  const types = flag?.split(",").map((type) => type.trim().toLowerCase());
  const unknown = types?.find((type) => !AUDIT_TYPES.some((known) => known === type));
  if (unknown !== undefined)
    throw new UserError(`there is no event type "${unknown}"`, `the types are ${AUDIT_TYPES.join(", ")}`);
  return types;
}
