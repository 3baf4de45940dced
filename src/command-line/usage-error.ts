import { UserError } from "#diagnostics/user-error";
import { nearest } from "#text/nearest";
import { type Located, walkCommands } from "./command.ts";

/** The words themselves are wrong, so nothing was tried. */
export class UsageError extends UserError {}

/** What other tools call our commands. */
const SYNONYMS = new Map(
  Object.entries({ status: "ps", start: "up", stop: "down", upgrade: "update", validate: "check" }),
);

export function unknownCommand(located: Located, name: string): UsageError {
  const siblings = Object.keys(located.command.subCommands ?? {});
  const deeper = walkCommands(located).filter(({ path }) => path.at(-1) === name && path !== located.path);
  const near =
    siblings.find((sibling) => sibling === SYNONYMS.get(name)) ??
    nearest(name, siblings) ??
    siblings.find((sibling) => name.length > 2 && sibling.startsWith(name));
  const guesses = deeper.length === 0 && near ? [[...located.path, near]] : deeper.map(({ path }) => path);
  const hint = `did you mean ${guesses.map((path) => `\`${path.join(" ")}\``).join(" or ")}?`;
  return new UsageError(`unknown command "${name}"`, guesses.length > 0 ? hint : helpHint(located, "commands"));
}

export function helpHint({ path }: Located, what: string): string {
  return `\`${path.join(" ")} --help\` lists the ${what}`;
}

export function exampleHint({ command }: Located): string {
  return `write it like \`${command.examples[0].split("  #")[0]}\`; --help says more`;
}
