import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** The folder of the running `claw`, with links resolved. */
export const PROGRAM_FOLDER: string = dirname(process.execPath);

/** Left beside the binaries that the npm package compiles. */
export const NPM_STAMP = "npm-package.txt";

/** How this `claw` got here. A release ships the very binaries of a checkout, so only what lies around them tells. */
export function origin(): "release" | "npm" | "checkout" {
  const has = (path: string): boolean => existsSync(join(PROGRAM_FOLDER, path));
  if (has(NPM_STAMP)) return "npm";
  // The second is a checkout's dist/ that was copied elsewhere.
  return has("../roles/claw.ts") || has("claw-reown") ? "checkout" : "release";
}
