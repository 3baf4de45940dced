import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Place, Report } from "#diagnostics/diagnostic";
import { isMissing } from "#files/read";
import { messageOf } from "#text/errors";
import { PastLimit } from "./allowance.ts";

export const MAX_SOURCE_BYTES = 8 * 1024 * 1024;
const LONGEST_PATH = 4096;
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Reads the text files that an operator writes, each once, and reports those that cannot be read. */
export class SourceFiles {
  /** By absolute path. */
  readonly texts = new Map<string, string>();
  readonly #report: Report;

  constructor(report: Report) {
    this.#report = report;
  }

  /** The text, with LF line ends and no byte-order mark. `at` is where the file was asked for. */
  read(path: string, at: Place, { optional = false } = {}): string | undefined {
    try {
      const text = this.texts.get(path) ?? readSource(path);
      this.texts.set(path, text);
      return text;
    } catch (error) {
      if (!isMissing(error)) {
        const message = `cannot read ${shown(path)}: ${messageOf(error)}`;
        this.#report({
          code: "unreadable-file",
          at,
          message,
          hint: "it must be a UTF-8 text file that you can read, of 8 MB at most",
        });
      } else if (!optional) {
        this.#report({
          code: "missing-file",
          at,
          message: `${shown(path)} does not exist`,
          hint: "create it, or correct the path",
        });
      }
      return undefined;
    }
  }
}

function readSource(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("it is not a file");
  if (stats.size > MAX_SOURCE_BYTES) throw new Error("it is too large");
  const bytes = readFileSync(path);
  try {
    return utf8.decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw new Error("it is not saved as UTF-8");
  }
}

/** A path as diagnostics give it: from the working folder, so that a terminal can open it. */
export function shown(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith("../..") ? path : near || ".";
}

/** Where a path leads once symlinks are followed, even if its last parts do not exist yet. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  if (absolute.length > LONGEST_PATH) {
    throw new PastLimit(`the path ${absolute.slice(0, 60)}... has over ${LONGEST_PATH} characters`, "shorten it");
  }
  try {
    return realpathSync(absolute);
  } catch {
    return join(realPath(dirname(absolute)), basename(absolute));
  }
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}
