import { Database } from "bun:sqlite";

/**
 * Takes a lock until disposed; undefined if another process has it.
 * SQLite is here for its file lock alone, which the system releases however the process ends.
 */
export function tryLock(path: string): Disposable | undefined {
  const lock = new Database(path);
  try {
    lock.run("BEGIN EXCLUSIVE");
    return lock;
  } catch (error) {
    lock.close();
    if (error instanceof Error && "code" in error && error.code === "SQLITE_BUSY") return undefined;
    throw error;
  }
}
