import { parseArgs as tokenize } from "node:util";
import { parseArgs } from "citty";
import { flagsOf, parserOptions } from "./arguments.ts";
import { checkArguments, exampleHint, UsageError } from "./check-arguments.ts";
import { type Arguments, type Invocation, type Located, subCommandOf, walkCommands } from "./command.ts";

export interface CommandLine extends Located {
  /** All but the words that name the command. */
  words: string[];
}

/** Flags may come before the name of the command that takes them, as in `claw -f pod.yml up`. */
export function findCommand(located: Located, words: string[]): CommandLine {
  const index = located.command.subCommands ? firstPositional(located, words) : -1;
  const named = subCommandOf(located, words[index] ?? "");
  return named ? findCommand(named, words.toSpliced(index, 1)) : { ...located, words };
}

export function asksForHelp({ command, words }: CommandLine): boolean {
  const own = command.passesOn === "everything" ? words.slice(0, 1) : words.slice(0, endOfFlags(words));
  return own.includes("--help") || own.includes("-h");
}

/** Throws a `UsageError` unless the words are all that the command needs, and nothing else. */
export function invocationOf(line: CommandLine): Invocation<Arguments> {
  const { command, words } = line;
  const end = command.passesOn === "program" ? endOfFlags(words) : words.length;
  const [rawArgs, program] = [words.slice(0, end), words.slice(end + 1)];
  if (command.passesOn === "program" && program.length === 0)
    throw new UsageError("there is no command to run after `--`", exampleHint(line));
  if (command.passesOn !== "everything" || words.length === 0) checkArguments(line, rawArgs);
  return { args: parseArgs(rawArgs, command.args ?? {}), rawArgs, program };
}

function firstPositional(located: Located, words: string[]): number {
  if (!words[0]?.startsWith("-")) return 0;
  const options = parserOptions(walkCommands(located).flatMap(({ command }) => flagsOf(command)));
  const { tokens } = tokenize({ args: words.slice(0, endOfFlags(words)), options, strict: false, tokens: true });
  return tokens.find(({ kind }) => kind === "positional")?.index ?? -1;
}

function endOfFlags(words: string[]): number {
  return words.includes("--") ? words.indexOf("--") : words.length;
}
