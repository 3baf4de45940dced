import { defineCommand } from "citty";
import { fileFlag } from "../flags.ts";

export const release = defineCommand({
  meta: { name: "release", description: "Lift a quarantine, or the limits that were set through claw-api" },
  args: {
    service: { type: "positional", required: true, description: "A service, or one replica of it" },
    ...fileFlag,
    limits: { type: "boolean", description: "Lift its budget override and model restriction instead" },
  },
  async run({ args }) {
    const { releaseService } = await import("../release.ts");
    releaseService(args.service, args.limits ? "limits" : "quarantine", args.file);
  },
});
