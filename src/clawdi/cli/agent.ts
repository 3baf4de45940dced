import { jsonFlag, word } from "#command-line/arguments";
import { defineCommand, defineGroup } from "#command-line/command";
import { printRows } from "#command-line/output";
import { connect } from "../connect.ts";
import { linkProject, listAgents } from "../projects/operations.ts";
import { projectFlag } from "./arguments.ts";

const list = defineCommand({
  description: "List the agents that are known",
  examples: ["clawdi agent list"],
  args: jsonFlag,
  async run({ args }) {
    printRows(await connect()(listAgents, {}), ["id", "name", "project", "active_at"], args.json);
  },
});

const link = defineCommand({
  description: "Have `--agent` look in another project after the agent's own",
  examples: ["clawdi agent link analyst --project shop"],
  args: {
    agent: word("Its name or id"),
    project: { ...projectFlag.project, required: true },
    remove: { type: "boolean", description: "Undo the link" },
  },
  async run({ args: { agent, project, remove } }) {
    const named = await connect()(linkProject, { agent, project, linked: !remove });
    console.log(`${named.project} is ${remove ? "no longer " : ""}linked to ${named.agent}`);
  },
});

export const agent = defineGroup("The agents that use clawdi", { list, link });
