import { defineCommand, defineGroup } from "#command-line/command";

const install = defineCommand({
  description: "Write the skill to ~/.claude/skills and ~/.agents/skills",
  examples: ["claw skill install"],
  args: {
    force: { type: "boolean", description: "Replace a skill of the same name that this program did not write" },
    refresh: { type: "boolean", description: "Only bring up to date the copies that it wrote before" },
  },
  async run({ args }) {
    const { installSkill } = await import("../skill/install-skill.ts");
    installSkill(args);
  },
});

export const skill = defineGroup("Teach your coding agent to write and run pods", { install });
