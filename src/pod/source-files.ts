import { readFileSync, statSync } from "node:fs";
import type { Place, Report } from "#diagnostics/diagnostic";
import { isMissing } from "#files/read";
import { messageOf } from "#text/errors";
import { shown } from "./paths.ts";

const MAX_SOURCE_BYTES = 8 * 1024 * 1024;
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Reads the text files that an operator writes, each once, and reports those that cannot be read. */
export class SourceFiles {
  /** By absolute path. */
  readonly texts = new Map<string, string>();
  private readonly report: Report;

  constructor(report: Report) {
    this.report = report;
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
        this.report({
          code: "unreadable-file",
          at,
          message,
          hint: "it must be a UTF-8 text file that you can read, of 8 MB at most",
        });
      } else if (!optional) {
        this.report({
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
