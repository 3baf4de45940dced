import { defineCommand } from "citty";
import { fileFlag } from "../flags.ts";

export const config = defineCommand({
  meta: { name: "config", description: "Print the compose file that `up` would write" },
  args: fileFlag,
  async run({ args }) {
    const { composeFileOf } = await import("../preview.ts");
    await Bun.write(Bun.stdout, await composeFileOf(args.file));
  },
});
