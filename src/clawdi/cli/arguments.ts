import { existsSync, statSync } from "node:fs";
import { UserError } from "#diagnostics/user-error";
import { writeAtomically } from "#files/atomic";
import { readText } from "#files/read";
import { messageOf } from "#text/errors";

export const yesFlag = { yes: { type: "boolean", alias: "y", description: "Do not ask first" } } as const;
export const limitFlag = { limit: { type: "string", valueHint: "n", description: "At most this many" } } as const;
export const projectFlag = {
  project: { type: "string", alias: "p", valueHint: "slug", description: "The project, by slug or id" },
} as const;

/** A file that the user named; `-` is standard input. */
export async function readInput(path: string): Promise<string> {
  if (path === "-") return Bun.stdin.text();
  const text = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? undefined : readText(path);
  if (text === undefined) throw new UserError(`there is no file ${path}`, "check the path");
  return text;
}

export function refuseToReplace(path: string, force?: boolean): void {
  if (!force && existsSync(path)) throw new UserError(`${path} is already there`, "add --force to replace it");
}

/** For its owner's eyes only. */
export function writePrivately(path: string, text: string): void {
  try {
    writeAtomically(path, text, 0o600);
  } catch (error) {
    throw new UserError(`cannot write ${path}: ${messageOf(error)}`, "check that its folder exists and is yours");
  }
}

export async function confirm(question: string, yes?: boolean): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) throw new UserError(`there is no terminal to ask: ${question}`, "add --yes to agree");
  const prompts = await import("@clack/prompts");
  if ((await prompts.confirm({ message: question })) !== true) throw new UserError("cancelled", "nothing was changed");
}
