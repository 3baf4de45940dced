import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { UserError } from "#diagnostics/user-error";
import { writeAtomically } from "#files/atomic";
import { isMissing } from "#files/read";
import { shown } from "#pod/paths";
import { messageOf } from "#text/errors";

/** A file to create, or one to add to. */
export interface Change {
  /** From the pod's folder. */
  path: string;
  text: string;
  /** What the file holds now. Without it, the file must not exist. */
  before?: string;
}

type Undo = () => void;

const exactUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Makes every change, or none. */
export function writeChanges(folder: string, changes: Change[]): void {
  refuseConflicts(folder, changes);
  const undo: Undo[] = [];
  try {
    for (const { path, text, before } of changes) {
      if (before === undefined) create(join(folder, path), text, undo);
      else replace(join(folder, path), text, before, undo);
    }
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw new UserError(`nothing was written: ${messageOf(error)}`, "make sure that you can write to that path");
  }
}

export function refuseConflicts(folder: string, changes: Change[]): void {
  for (const { path, before } of changes) {
    const file = join(folder, path);
    if (before === undefined && existsSync(file)) {
      throw new UserError(
        `${shown(file)} already exists`,
        "move it away, or choose another name: it is never replaced",
      );
    }
    if (before !== undefined && readExactly(file) !== before) {
      throw new UserError(`${shown(file)} was changed in the meantime`, "run the command again");
    }
  }
}

function create(file: string, text: string, undo: Undo[]): void {
  const firstNewFolder = mkdirSync(dirname(file), { recursive: true });
  if (firstNewFolder) undo.push(() => rmSync(firstNewFolder, { recursive: true }));
  if (lstatSync(file, { throwIfNoEntry: false })) throw new Error(`${shown(file)} is a link that leads nowhere`);
  undo.push(() => rmSync(file, { force: true }));
  writeFileSync(file, text, { flag: "wx" });
}

/** A symlink stays one, and the file keeps its mode. */
function replace(path: string, text: string, before: string, undo: Undo[]): void {
  const file = realpathSync(path);
  const { mode } = statSync(file);
  writeAtomically(file, text, mode);
  undo.push(() => writeAtomically(file, before, mode));
}

/** A file's text with its byte-order mark and its line ends, so that writing it back changes nothing. */
export function readExactly(file: string): string | undefined {
  try {
    return exactUtf8.decode(readFileSync(file));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new UserError(`cannot read ${shown(file)}: ${messageOf(error)}`, "it must be a text file, saved as UTF-8");
  }
}

export function appendLines(text: string, lines: string[]): string {
  const lineEnd = lineEndOf(text);
  const ended = text === "" || /[\r\n]$/.test(text) ? text : text + lineEnd;
  return ended + lines.map((line) => line + lineEnd).join("");
}

export function lineEndOf(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}
