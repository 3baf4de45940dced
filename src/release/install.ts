import { mkdirSync, mkdtempSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "#diagnostics/user-error";
import { writeAtomically } from "#files/atomic";
import { downloadVerified } from "./download.ts";
import { HOST_TARGET, PROGRAMS, programArchive } from "./names.ts";

/** Puts a version's programs in `folder`. What is there stays until all of them have been checked and have run. */
export async function install(version: string, folder: string): Promise<void> {
  const name = programArchive(version, HOST_TARGET);
  // A folder that cannot be written is found out at once, but an interrupted download leaves nothing in it.
  rmdirSync(stagingIn(folder));
  const files = await unpack(name, await downloadVerified(version, name));
  const staging = stagingIn(folder);
  try {
    for (const program of PROGRAMS) {
      const file = files.get(program);
      if (!file) throw new UserError(`${name} holds no ${program}`, "check that CLAW_RELEASE_URL holds our release");
      refuseFolder(join(folder, program));
      writeAtomically(join(staging, program), await file.bytes(), 0o755);
      if (runs(join(staging, program))) continue;
      throw new UserError(
        `the new ${program} does not run here`,
        "it needs glibc or macOS 13, and a folder that allows programs to run",
      );
    }
    for (const program of PROGRAMS) renameSync(join(staging, program), join(folder, program));
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

function unpack(name: string, archive: Uint8Array): Promise<Map<string, File>> {
  return new Bun.Archive(archive).files().catch(() => {
    throw new UserError(`could not unpack ${name}`, "check that CLAW_RELEASE_URL holds our release");
  });
}

/** It is inside the install folder, because only a rename within one file system is atomic. */
function stagingIn(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true });
    return mkdtempSync(join(folder, ".claw-install."));
  } catch {
    throw new UserError(
      `cannot write to ${folder}`,
      "set CLAW_INSTALL_DIR to a folder of your own, or run this as the folder's owner",
    );
  }
}

function refuseFolder(path: string): void {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  throw new UserError(`${path} is a folder`, "move it away, or set CLAW_INSTALL_DIR");
}

function runs(program: string): boolean {
  try {
    return Bun.spawnSync([program, "--version"]).success;
  } catch {
    return false;
  }
}
