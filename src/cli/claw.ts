import { defineCommand } from "citty";
import { VERSION } from "#contracts/version";

export const claw = defineCommand({
  meta: { name: "claw", version: VERSION, description: "Run AI agents that cannot be trusted" },
  subCommands: {},
});
