import { suggest } from "#text/nearest";
import { word } from "./arguments.ts";
import { type Command, defineCommand, type Located } from "./command.ts";
import { SCRIPTS } from "./completion/scripts.ts";
import { findCommand } from "./find-command.ts";
import { helpText } from "./help.ts";
import { STDOUT } from "./standard-streams.ts";
import { UsageError, unknownCommand } from "./usage-error.ts";

interface Program extends Pick<Command, "description" | "examples"> {
  name: string;
  /** Its commands, under headings that say what they are for. */
  sections: Record<string, Record<string, Command>>;
}

/** The top of a command tree. Its last section also gets the commands that every program has. */
export function defineProgram({ name, sections, ...about }: Program): Located {
  const builtIn = { completion: completion(name), help: help(name, () => root) };
  const listed = Object.entries(sections).map(
    ([heading, commands], index, all) =>
      [heading, index < all.length - 1 ? commands : { ...commands, ...builtIn }] as const,
  );
  const command: Command = {
    ...about,
    args: { version: { type: "boolean", description: "Print the version" } },
    subCommands: Object.fromEntries(listed.flatMap(([, commands]) => Object.entries(commands))),
    sections: Object.fromEntries(listed.map(([heading, commands]) => [heading, Object.keys(commands)])),
  };
  const root = { path: [name], command };
  return root;
}

function completion(program: string): Command {
  return defineCommand({
    description: "Print the script that makes Tab complete commands, flags and names",
    examples: [
      `eval "$(${program} completion bash)"  # in ~/.bashrc`,
      `eval "$(${program} completion zsh)"  # in ~/.zshrc, after compinit`,
      `${program} completion fish | source  # in ~/.config/fish/config.fish`,
    ],
    args: { shell: { ...word("bash, zsh or fish"), complete: () => Object.keys(SCRIPTS) } },
    run({ args: { shell } }) {
      const script = Object.hasOwn(SCRIPTS, shell) ? SCRIPTS[shell] : undefined;
      if (!script) throw new UsageError(`there is no script for "${shell}"`, suggest(shell, Object.keys(SCRIPTS)));
      console.log(script(program));
    },
  });
}

function help(program: string, root: () => Located): Command {
  return defineCommand({
    description: "Explain a command, as --help after it does",
    examples: [`${program} help memory`],
    args: { command: { type: "positional", required: false, valueHint: "words...", description: "Its name" } },
    run({ args }) {
      const line = findCommand(root(), args._);
      if (line.words[0] !== undefined && line.command.subCommands) throw unknownCommand(line, line.words[0]);
      console.log(helpText(line, STDOUT));
    },
  });
}
