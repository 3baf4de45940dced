import { homedir } from "node:os";

/** Both are absolute. A folder is within itself. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** With a leading `~` read as a shell would. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}
