import { defineCommand } from "citty";
import { fileFlag, jsonFlag } from "../flags.ts";

export const check = defineCommand({
  meta: { name: "check", description: "Report every problem in a pod, without starting anything" },
  args: { ...fileFlag, ...jsonFlag },
  async run({ args }) {
    const { checkPod } = await import("../check-pod.ts");
    process.exitCode = (await checkPod(args.file, args.json ?? false)) ? 0 : 1;
  },
});
