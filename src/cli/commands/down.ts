import { defineCommand } from "citty";
import { fileFlag } from "../flags.ts";

export const down = defineCommand({
  meta: { name: "down", description: "Remove the pod's containers and networks; history and memory stay" },
  args: {
    ...fileFlag,
    volumes: { type: "boolean", alias: "v", description: "Also delete the pod's named volumes" },
  },
  async run({ args }) {
    const { locatePod } = await import("../pod-location.ts");
    const { takeDown } = await import("#compose/take-down");
    await takeDown(locatePod(args.file).folder, { volumes: args.volumes === true });
    console.log("[claw] pod is down");
  },
});
