import { Database } from "bun:sqlite";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { POD_FOLDERS } from "#contracts/paths";
import { progress } from "../progress.ts";

/**
 * Waits until no other `claw` is changing this pod, and keeps them out until disposed.
 * SQLite is here for its file lock alone, which the system releases however the process ends.
 */
export async function lockPod(folder: string): Promise<Disposable> {
  mkdirSync(join(folder, POD_FOLDERS.state), { recursive: true, mode: 0o700 });
  const lock = new Database(join(folder, POD_FOLDERS.state, "lock"));
  if (!tryToTake(lock)) {
    progress("waiting for another claw command to finish with this pod");
    while (!tryToTake(lock)) await Bun.sleep(100);
  }
  return lock;
}

function tryToTake(lock: Database): boolean {
  try {
    lock.run("BEGIN EXCLUSIVE");
    return true;
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "SQLITE_BUSY") return false;
    throw error;
  }
}
