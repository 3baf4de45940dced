import { defineCommand } from "citty";
import { printJson, printRows } from "#command-line/output";
import { UserError } from "#diagnostics/user-error";
import { connect } from "../connect.ts";
import { linkedFolders, linkFor, realFolder } from "../projects/linked-folders.ts";
import { createProject, getProject, linkProject, listAgents, listProjects } from "../projects/operations.ts";
import type { Project } from "../projects/projects.ts";
import { jsonFlag, projectFlag, word } from "./arguments.ts";

const pathArgument = { path: { type: "positional", default: ".", description: "The folder" } } as const;

const create = defineCommand({
  meta: { name: "create", description: "Make a project" },
  args: { name: word("Its name"), slug: { type: "string", description: "Default: made of the name" }, ...jsonFlag },
  async run({ args: { name, slug, json } }) {
    print(await connect()(createProject, { name, slug }), json);
  },
});

const show = defineCommand({
  meta: { name: "show", description: "Show a project" },
  args: { project: { type: "positional", required: false, description: "Default: the current one" }, ...jsonFlag },
  async run({ args }) {
    print(await connect()(getProject, { project: args.project ?? linkFor(".")?.project }), args.json);
  },
});

const list = defineCommand({
  meta: { name: "list", description: "List projects, newest first" },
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
  meta: { name: "link", description: "Use a project for references in this folder and below it" },
  args: { ...pathArgument, project: { ...projectFlag.project, required: true } },
  async run({ args: { path, project } }) {
    const { id, slug } = await connect()(getProject, { project });
    linkedFolders.edit(({ folders }) => Object.assign(folders, { [realFolder(path)]: id }));
    console.log(`Linked ${realFolder(path)} to ${slug}`);
  },
});

const unlinkFolder = defineCommand({
  meta: { name: "unlink", description: "Undo a folder's link" },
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
  meta: { name: "status", description: "Show the project that a folder is linked to" },
  args: pathArgument,
  async run({ args: { path } }) {
    const link = linkFor(path);
    if (!link) return console.log(`${realFolder(path)} is not linked`);
    console.log(`${link.folder} is linked to ${(await connect()(getProject, { project: link.project })).slug}`);
  },
});

const folder = defineCommand({
  meta: { name: "folder", description: "Tie folders on this machine to projects" },
  subCommands: { link: linkFolder, unlink: unlinkFolder, status: folderStatus },
});

export const project = defineCommand({
  meta: { name: "project", description: "Projects decide who sees which vaults" },
  subCommands: { create, show, list, folder },
});

const agents = defineCommand({
  meta: { name: "list", description: "List the agents that are known" },
  args: jsonFlag,
  async run({ args }) {
    printRows(await connect()(listAgents, {}), ["id", "name", "project", "active_at"], args.json);
  },
});

const link = defineCommand({
  meta: { name: "link", description: "Have `--agent` look in another project after the agent's own" },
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

export const agent = defineCommand({
  meta: { name: "agent", description: "The agents that use clawdi" },
  subCommands: { list: agents, link },
});

function print(one: Project, asJson?: boolean): void {
  if (asJson) printJson(one);
  else printRows([one], ["id", "slug", "kind", "name"]);
}
