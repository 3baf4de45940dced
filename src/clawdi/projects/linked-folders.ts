import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import Type from "typebox";
import { UserError } from "#diagnostics/user-error";
import { HomeFile } from "../home.ts";

/** The id of the project that each of this machine's folders stands for. */
export const linkedFolders = new HomeFile(
  "folders.json",
  Type.Object({ version: Type.Literal(1), folders: Type.Record(Type.String(), Type.String()) }),
  { version: 1, folders: {} },
);

/** The link of this folder, or of the nearest one above it. */
export function linkFor(path: string): { folder: string; project: string } | undefined {
  const { folders } = linkedFolders.read();
  for (let folder = realFolder(path); ; folder = dirname(folder)) {
    const project = folders[folder];
    if (project) return { folder, project };
    if (folder === dirname(folder)) return undefined;
  }
}

export function realFolder(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  throw new UserError(`there is no folder ${path}`, "check the path");
}
