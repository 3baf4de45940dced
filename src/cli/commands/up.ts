import { defineCommand } from "#command-line/command";
import { fileFlag, podArgument, podFileOf } from "../flags.ts";

export const up = defineCommand({
  description: "Start the pod, or restart only what has changed in it",
  examples: ["claw up --fix -d  # the first time: pulls and builds what is missing", "claw up -d  # after a change"],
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
    const { locatePod } = await import("../pod/locate.ts");
    const { launch } = await import("../deploy/launch.ts");
    await launch(locatePod(podFileOf(args)).file, {
      detach: args.detach === true,
      fix: args.fix === true,
      discover: args["discover-tools"] === true,
    });
  },
});
