import { defineCommand } from "#command-line/command";

export const update = defineCommand({
  description: "Replace claw and clawdi with the latest release, or with CLAW_VERSION",
  examples: ["claw update", "claw update --check  # only look"],
  args: { check: { type: "boolean", description: "Only say whether there is a newer release" } },
  async run({ args }) {
    const { checkForUpdate, update } = await import("#release/update");
    console.log(await (args.check ? checkForUpdate() : update()));
  },
});
