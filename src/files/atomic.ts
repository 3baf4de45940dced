import { chmodSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDiskFull } from "./disk.ts";

/** New content that is on the disk beside its file. Disposing of it before `commit` throws it away. */
export interface Draft extends Disposable {
  commit(): void;
}

/** Replaces a file so that a reader, or a crash, sees all of the old content or all of the new. */
export function writeAtomically(path: string, content: string | Uint8Array, mode: number): void {
  using draft = writeDraft(path, content, mode);
  draft.commit();
}

/** The half of `writeAtomically` that needs room on the disk. */
export function writeDraft(path: string, content: string | Uint8Array, mode: number): Draft {
  const draft = join(dirname(path), `.${basename(path)}.${crypto.randomUUID()}`);
  const discard = (): void => rmSync(draft, { force: true });
  try {
    writeFileSync(draft, content, { mode, flag: "wx", flush: true });
    // The umask must not decide whether a container can read its own file.
    chmodSync(draft, mode);
  } catch (error) {
    discard();
    // The system's own message names no file, or only the draft.
    if (isDiskFull(error)) error.message = `cannot write ${path}: the disk is full`;
    throw error;
  }
  return { commit: () => renameSync(draft, path), [Symbol.dispose]: discard };
}

/** Whether a file is a draft of one of `names`. One is left behind when its writer is killed. */
export function isDraftOf(names: string[], name: string): boolean {
  return names.includes(/^\.(.+)\.[\da-f-]{36}$/.exec(name)?.[1] ?? "");
}
