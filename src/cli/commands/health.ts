import { defineCommand } from "citty";
import { printRows } from "#command-line/output";
import { fileFlag, jsonFlag } from "../flags.ts";

export const health = defineCommand({
  meta: { name: "health", description: "Show each service's health; exits 1 if any is unwell" },
  args: { ...fileFlag, ...jsonFlag },
  async run({ args }) {
    const { currentPod } = await import("../pod-location.ts");
    const { podHealth } = await import("#compose/health");
    const { folder, project } = currentPod(args.file);
    const rows = await podHealth(folder, project);
    printRows(rows, ["service", "status", "detail"], args.json);
    if (rows.some(({ status }) => ["degraded", "unhealthy", "missing"].includes(status))) process.exitCode = 1;
  },
});
