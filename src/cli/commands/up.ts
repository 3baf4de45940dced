import { defineCommand } from "citty";
import { fileFlag, podArgument, podFileOf } from "../flags.ts";

export const up = defineCommand({
  meta: { name: "up", description: "Start the pod, or restart only what has changed in it" },
  args: {
    ...podArgument,
    ...fileFlag,
    detach: { type: "boolean", alias: "d", description: "Return once the pod is verified; needed for agents" },
    fix: { type: "boolean", description: "Pull or build missing images, and refresh descriptors, first" },
    "discover-tools": {
      type: "boolean",
      description: "Run `claw discover` first, where a snapshot is missing or stale",
    },
  },
  async run({ args }) {
    const { locatePod } = await import("../pod-location.ts");
    const { launch } = await import("../launch.ts");
    await launch(locatePod(podFileOf(args)).file, {
      detach: args.detach === true,
      fix: args.fix === true,
      discover: args["discover-tools"] === true,
    });
  },
});
