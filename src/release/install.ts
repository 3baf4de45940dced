import { mkdirSync, mkdtempSync, renameSync, rmdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { catchInterruption } from "#command-line/interruption";
import { UserError } from "#diagnostics/user-error";
import { writeAtomically } from "#files/atomic";
import { messageOf } from "#text/errors";
import { downloadVerified } from "./download.ts";
import { HOST_TARGET, PROGRAMS, programArchive } from "./names.ts";

/** Puts a version's programs in `folder`. What is there stays until all of them have been checked and have run. */
export async function install(version: string, folder: string): Promise<void> {
  const name = programArchive(version, HOST_TARGET);
  // A folder that cannot be written is found out at once, but an interrupted download leaves nothing in it.
  rmdirSync(stagingIn(folder));
  const files = await unpack(name, await downloadVerified(version, name));
  await putInPlace(name, files, folder);
  await succeeds([join(folder, "claw"), "skill", "install", "--refresh"]);
}

async function putInPlace(name: string, files: Map<string, File>, folder: string): Promise<void> {
  // A signal must neither leave the staging folder behind, nor come between the two renames.
  using interruption = catchInterruption();
  const staging = stagingIn(folder);
  try {
    for (const program of PROGRAMS) {
      const file = files.get(program);
      if (!file) throw new UserError(`${name} holds no ${program}`, "check that CLAW_RELEASE_URL holds our release");
      refuseFolder(join(folder, program));
      await stage(join(staging, program), await file.bytes()).finally(() => interruption.signal.throwIfAborted());
    }
    for (const program of PROGRAMS) renameSync(join(staging, program), join(folder, program));
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

async function stage(path: string, program: Uint8Array): Promise<void> {
  try {
    writeAtomically(path, program, 0o755);
  } catch (error) {
    throw new UserError(
      `could not write the new ${basename(path)} in ${dirname(dirname(path))}: ${messageOf(error)}`,
      "make room there for both versions, and try again",
    );
  }
  if (await succeeds([path, "--version"])) return;
  throw new UserError(
    `the new ${basename(path)} does not run here`,
    "it needs glibc or macOS 13, and a folder that allows programs to run",
  );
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

async function succeeds(command: string[]): Promise<boolean> {
  try {
    return (await Bun.spawn(command, { stdio: ["ignore", "ignore", "ignore"] }).exited) === 0;
  } catch {
    return false;
  }
}
