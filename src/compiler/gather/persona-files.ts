import { posix } from "node:path";
import { UserError } from "#diagnostics/user-error";
import { compareText } from "#text/order";

export const MAX_PERSONA_BYTES = 64 * 1024 * 1024;
const MAX_FILES = 2000;

/** Collects a persona's files, and refuses paths that lead out of it and sizes that no persona needs. */
export class PersonaFiles {
  private readonly files = new Map<string, Uint8Array>();
  private bytes = 0;

  /** In order of path, so that the same files always make the same plan. */
  get byPath(): Record<string, Uint8Array> {
    return Object.fromEntries([...this.files].sort(([one], [other]) => compareText(one, other)));
  }

  add(written: string, size: number, read: () => Uint8Array): void {
    const path = posix.normalize(written);
    if (/^\/|^\.\.?(\/|$)|\/$|\0/.test(path)) {
      throw new UserError(`its file "${written}" lies outside it`, "publish it with relative paths");
    }
    this.bytes += size;
    if (this.bytes > MAX_PERSONA_BYTES || this.files.size >= MAX_FILES) throw tooLarge();
    this.files.set(path, read());
  }
}

export function tooLarge(): UserError {
  return new UserError(
    `it is over 64 MB or ${MAX_FILES} files`,
    "give the agent bulky data through a volume:// surface",
  );
}
