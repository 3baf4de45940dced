import { type CommandDef, type Resolvable, runCommand, runMain } from "citty";
import { UserError } from "#diagnostics/user-error";
import { messageOf } from "#text/errors";
import { refuseUnknownArguments, USAGE_HINT } from "./strict-arguments.ts";

const HELP = ["--help", "-h"];
const passingThrough = new WeakSet<object>();

/** Marks a command whose arguments belong to another program: they reach it unchecked, a late `--help` included. */
export function passesThrough<Command extends object>(command: Command): Command {
  passingThrough.add(command);
  return command;
}

/** Runs a command tree. Failures that the operator can fix are shown as a message and a hint, with no stack. */
export async function runCli(root: CommandDef, rawArgs: string[]): Promise<void> {
  const { command, rest } = await findCommand(root, rawArgs);
  const own = ownArguments(command, rest);
  if (rawArgs.length === 0) return runMain(root, { rawArgs: ["--help"] });
  if (rawArgs[0] === "--version") return runMain(root, { rawArgs: ["--version"] });
  if (own.some((arg) => HELP.includes(arg))) return runMain(root, { rawArgs });
  try {
    if (!passingThrough.has(command)) refuseUnknownArguments(command, (await resolved(command.args)) ?? {}, own);
    await runCommand(root, { rawArgs });
  } catch (error) {
    const hint = wayOutOf(error);
    if (!hint) throw error;
    console.error(`error: ${Bun.stripANSI(messageOf(error))}\n  hint: ${hint}`);
    process.exitCode = 1;
  }
}

/** Undefined for a failure that is ours, and so deserves its stack. */
function wayOutOf(error: unknown): string | undefined {
  if (error instanceof UserError) return error.hint;
  if (!(error instanceof Error)) return undefined;
  if (error.name === "CLIError") return USAGE_HINT;
  const isDiskTrouble =
    "code" in error && /^(EACCES|EPERM|EROFS|ENOSPC|SQLITE_CANTOPEN|SQLITE_READONLY)$/.test(`${error.code}`);
  return isDiskTrouble ? "check that this user may read and write there, and that the disk has room" : undefined;
}

/** The command that the leading words name, and the words after them. */
async function findCommand(command: CommandDef, words: string[]): Promise<{ command: CommandDef; rest: string[] }> {
  const [name = "", ...rest] = words;
  const subCommands = (await resolved(command.subCommands)) ?? {};
  const named = Object.hasOwn(subCommands, name) ? await resolved(subCommands[name]) : undefined;
  return named ? findCommand(named, rest) : { command, rest: words };
}

/** Words after `--` belong to another program. */
function ownArguments(command: CommandDef, words: string[]): string[] {
  if (passingThrough.has(command)) return words.slice(0, 1);
  return words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
}

async function resolved<Value extends object>(value: Resolvable<Value> | undefined): Promise<Value | undefined> {
  return typeof value === "function" ? value() : value;
}
