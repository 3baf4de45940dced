import { jsonFlag } from "#command-line/arguments";
import { defineCommand } from "#command-line/command";
import { fileFlag } from "../flags.ts";

export const check = defineCommand({
  description: "Report every problem in a pod, without starting anything",
  examples: ["claw check", "claw check -f staging/claw-pod.yml --json"],
  args: { ...fileFlag, ...jsonFlag },
  async run({ args }) {
    const { checkPod } = await import("../deploy/check-pod.ts");
    process.exitCode = (await checkPod(args.file, args.json ?? false)) ? 0 : 1;
  },
});
