import { jsonFlag } from "#command-line/arguments";
import { defineCommand } from "#command-line/command";
import { fileFlag } from "../flags.ts";

export const health = defineCommand({
  description: "Show each service's health; exits 1 if any is unwell",
  examples: ["claw health"],
  args: { ...fileFlag, ...jsonFlag },
  async run({ args }) {
    const { printRows } = await import("#command-line/output");
    const { currentPod } = await import("../pod/locate.ts");
    const { podHealth } = await import("#compose/health");
    const { folder, project } = currentPod(args.file);
    const rows = await podHealth(folder, project);
    printRows(rows, ["service", "status", "detail"], args.json);
    if (rows.some(({ status }) => ["degraded", "unhealthy", "missing"].includes(status))) process.exitCode = 1;
  },
});
