import { existsSync, statSync } from "node:fs";
import { word } from "#command-line/arguments";
import { log } from "#command-line/log";
import { promptTerminal } from "#command-line/prompt-terminal";
import { UserError } from "#diagnostics/user-error";
import { writeAtomically } from "#files/atomic";
import { readText } from "#files/read";
import { messageOf } from "#text/errors";
import { parseEnvFile } from "../vault/env-file.ts";

export const yesFlag = { yes: { type: "boolean", alias: "y", description: "Do not ask first" } } as const;
export const limitFlag = { limit: { type: "string", valueHint: "n", description: "At most this many" } } as const;
export const projectFlag = {
  project: { type: "string", alias: "p", valueHint: "slug", description: "The project, by slug or id" },
} as const;

/** A last argument that takes all the words left, which are then in `args._`. */
export function words(description: string): ReturnType<typeof word> & { valueHint: string } {
  return { ...word(description), valueHint: "..." };
}

/** For a command that prints a link. */
export function noteIfLocal(): void {
  if (process.env.CLAWDI_API_URL) return;
  log.info("The link works while `clawdi serve` runs. If that is at another address, set CLAWDI_PUBLIC_URL.");
}

/** A file that the user named; `-` is standard input. */
export async function readInput(path: string): Promise<string> {
  if (path === "-") return Bun.stdin.text();
  const text = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? undefined : readText(path);
  if (text === undefined) throw new UserError(`there is no file ${path}`, "check the path");
  return text;
}

export async function readEnvFile(path: string): Promise<Map<string, string>> {
  return parseEnvFile(await readInput(path), path);
}

export function refuseToReplace(path: string, force?: boolean): void {
  if (!force && existsSync(path)) throw new UserError(`${path} is already there`, "add --force to replace it");
}

/** For its owner's eyes only. */
export function writePrivately(path: string, text: string): void {
  try {
    writeAtomically(path, text, 0o600);
  } catch (error) {
    throw new UserError(
      `cannot write ${path}: ${messageOf(error)}`,
      "check that its folder exists and is yours, and that the disk has room",
    );
  }
}

export async function confirm(question: string, yes?: boolean): Promise<void> {
  if (yes) return;
  const terminal = promptTerminal(`"${question}"`, "add --yes to agree");
  const prompts = await import("@clack/prompts");
  if ((await prompts.confirm({ ...terminal, message: question })) !== true)
    throw new UserError("cancelled", "nothing was changed");
}
