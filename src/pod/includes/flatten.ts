import { dirname, join } from "node:path";
import type { Report } from "#diagnostics/diagnostic";
import { type ComposeFile, openComposeFile, type Project, pathIn } from "../project.ts";
import { child, entries, items, mapChildren, oneOrMany, plain, type Tree, text, withChild } from "../tree.ts";
import { mergeService } from "./compose-merge.ts";
import { resolveExtends } from "./extends.ts";
import { settleVariables, withEnvFiles } from "./included-variables.ts";
import { REMOTE } from "./rebase.ts";

const SECTIONS = ["services", "networks", "volumes", "secrets", "configs", "models"];
/** What an include is taken to cost at the least, which allows a thousand of them. */
const INCLUDE_CHARACTERS = 64 * 1024;

/**
 * A Compose file as one document, with all that `extends` and `include` bring in, so that what is checked is what
 * runs. `outer` holds the files that led here, to notice a circle.
 */
export function flatten(source: ComposeFile, project: Project, outer: string[] = []): Tree {
  const tree = resolveExtends(source, project);
  let document = withChild(tree, "include", undefined);
  for (const entry of items(child(tree, "include"))) {
    const included = include(entry, source.folder, [...outer, source.file], project);
    const podBlock = child(included, "x-claw");
    if (podBlock) {
      const message = "an included file cannot have a top-level x-claw";
      project.report({ code: "included-pod-block", at: podBlock.at, message, hint: "move it to the pod file" });
    }
    for (const name of SECTIONS) {
      const section = child(included, name);
      if (section) document = withChild(document, name, joined(child(document, name), section, project.report));
    }
  }
  return document;
}

/** One entry of `include`: a file, or several laid over one another. */
function include(entry: Tree, from: string, chain: string[], project: Project): Tree | undefined {
  const paths = oneOrMany(child(entry, "path") ?? entry);
  const files = paths.map((path) => pathIn(from, path, project));
  const { at } = entry;
  if (paths.some((path) => REMOTE.test(text(path) ?? ""))) {
    project.report({
      code: "remote-include",
      at,
      message: "a remote file cannot be checked",
      hint: "include a local copy",
    });
    return undefined;
  }
  if (files.some((file) => chain.includes(file))) {
    project.report({
      code: "circular",
      at,
      message: "this file ends up including itself",
      hint: "remove one `include`",
    });
    return undefined;
  }

  for (const file of files) project.allowance.spend(project.files.texts.get(file)?.length ?? 0, at);
  project.allowance.spend(INCLUDE_CHARACTERS * files.length, at);
  const named = child(entry, "project_directory");
  const folder = named ? pathIn(from, named, project) : dirname(files[0] ?? from);
  const envFiles = oneOrMany(child(entry, "env_file")).map((path) => pathIn(from, path, project));
  const own = withEnvFiles(envFiles.length > 0 ? envFiles : [join(folder, ".env")], at, project);
  const documents = files
    .flatMap((file) => openComposeFile(file, folder, at, own) ?? [])
    .map((source) => flatten(source, own, chain));
  return documents.length > 0 ? settleVariables(documents.reduce(overlay), own.variables, project) : undefined;
}

function overlay(base: Tree, over: Tree): Tree {
  const mergeSection = (section: Tree, name: string): Tree => {
    const merged = mapChildren(section, (member, key) => mergeService(child(base, name, key) ?? member, member));
    return { ...section, value: new Map([...entries(child(base, name)), ...entries(merged)]) };
  };
  return { ...base, value: new Map([...entries(base), ...entries(mapChildren(over, mergeSection))]) };
}

function joined(own: Tree | undefined, included: Tree, report: Report): Tree {
  const members = entries(own);
  for (const [name, member] of entries(included)) {
    const other = members.get(name);
    if (other && !Bun.deepEquals(plain(other), plain(member))) {
      const message = `"${name}" is also defined, differently, in ${other.at.file}`;
      report({ code: "include-conflict", at: member.at, message, hint: "rename one of the two" });
    } else members.set(name, member);
  }
  return { at: own?.at ?? included.at, value: members };
}
