import { jsonFlag, word } from "#command-line/arguments";
import { defineCommand, defineGroup } from "#command-line/command";
import { printJson, printRows } from "#command-line/output";
import { UserError } from "#diagnostics/user-error";
import { connect } from "../connect.ts";
import { linkedFolders, linkFor, realFolder } from "../projects/linked-folders.ts";
import { createProject, getProject, listProjects } from "../projects/operations.ts";
import type { Project } from "../projects/projects.ts";
import { projectFlag } from "./arguments.ts";

const pathArgument = { path: { type: "positional", default: ".", description: "The folder" } } as const;

const create = defineCommand({
  description: "Make a project",
  examples: ['clawdi project create "Web shop" --slug shop'],
  args: { name: word("Its name"), slug: { type: "string", description: "Default: made of the name" }, ...jsonFlag },
  async run({ args: { name, slug, json } }) {
    print(await connect()(createProject, { name, slug }), json);
  },
});

const show = defineCommand({
  description: "Show a project",
  examples: ["clawdi project show shop"],
  args: { project: { type: "positional", required: false, description: "Default: the current one" }, ...jsonFlag },
  async run({ args }) {
    print(await connect()(getProject, { project: args.project ?? linkFor(".")?.project }), args.json);
  },
});

const list = defineCommand({
  description: "List projects, newest first",
  examples: ["clawdi project list --include-workspaces"],
  args: {
    "include-workspaces": { type: "boolean", description: "Also each agent's own project" },
    owned: { type: "boolean", description: "Only this account's: all of them, since a database has one account" },
    "shared-with-me": { type: "boolean", description: "Only other accounts': none, for the same reason" },
    ...jsonFlag,
  },
  async run({ args }) {
    const all = await connect()(listProjects, {});
    const withAgents = args["include-workspaces"] || all.every(({ kind }) => kind === "environment");
    const shown = all.filter(({ kind }) => !args["shared-with-me"] && (withAgents || kind !== "environment"));
    printRows(shown, ["id", "slug", "kind", "name"], args.json);
  },
});

const linkFolder = defineCommand({
  description: "Use a project for references in this folder and below it",
  examples: ["clawdi project folder link ~/code/shop --project shop"],
  args: { ...pathArgument, project: { ...projectFlag.project, required: true } },
  async run({ args: { path, project } }) {
    const { id, slug } = await connect()(getProject, { project });
    linkedFolders.edit(({ folders }) => Object.assign(folders, { [realFolder(path)]: id }));
    console.log(`Linked ${realFolder(path)} to ${slug}`);
  },
});

const unlinkFolder = defineCommand({
  description: "Undo a folder's link",
  examples: ["clawdi project folder unlink ~/code/shop"],
  args: pathArgument,
  run({ args: { path } }) {
    const folder = realFolder(path);
    if (linkFor(path)?.folder !== folder) {
      throw new UserError(`${folder} has no link of its own`, "`clawdi project folder status` shows which applies");
    }
    linkedFolders.edit(({ folders }) => delete folders[folder]);
    console.log(`Unlinked ${folder}`);
  },
});

const folderStatus = defineCommand({
  description: "Show the project that a folder is linked to",
  examples: ["clawdi project folder status"],
  args: pathArgument,
  async run({ args: { path } }) {
    const link = linkFor(path);
    if (!link) return console.log(`${realFolder(path)} is not linked`);
    console.log(`${link.folder} is linked to ${(await connect()(getProject, { project: link.project })).slug}`);
  },
});

const folder = defineGroup("Tie folders on this machine to projects", {
  link: linkFolder,
  unlink: unlinkFolder,
  status: folderStatus,
});

export const project = defineGroup("Projects decide who sees which vaults", { create, show, list, folder });

function print(one: Project, asJson?: boolean): void {
  if (asJson) printJson(one);
  else printRows([one], ["id", "slug", "kind", "name"]);
}
