import { parseArgs } from "node:util";
import { UserError } from "#diagnostics/user-error";
import { nearest, suggest } from "#text/nearest";
import {
  flagsOf,
  isRequired,
  longFormOf,
  type Named,
  parserOptions,
  positionalAt,
  positionalsOf,
} from "./arguments.ts";
import { type Located, walkCommands } from "./command.ts";

/** The words themselves are wrong, so nothing was tried. */
export class UsageError extends UserError {}

interface TypedFlag {
  name: string;
  rawName: string;
  value?: string;
  inlineValue?: boolean;
}

/** citty ignores what it does not know, and `claw up --fxi` must not pass for `claw up`. */
export function checkArguments(located: Located, args: string[]): void {
  const flags = flagsOf(located.command);
  const options = parserOptions(flags);
  const { tokens, positionals, values } = parseArgs({
    args,
    options,
    strict: false,
    allowNegative: true,
    tokens: true,
  });
  for (const token of tokens) {
    if (token.kind === "option") checkFlag(located, token, flags);
    if (token.kind === "positional" && located.command.subCommands) throw unknownCommand(located, token.value);
  }
  checkCount(located, positionals);
  const absent = flags.find((flag) => isRequired(flag) && values[flag.name] === undefined);
  if (absent) throw new UsageError(`--${absent.name} is missing`, exampleHint(located));
}

export function unknownCommand(located: Located, name: string): UsageError {
  const siblings = Object.keys(located.command.subCommands ?? {});
  const deeper = walkCommands(located).filter(({ path }) => path.at(-1) === name && path !== located.path);
  const near = nearest(name, siblings) ?? siblings.find((sibling) => name.length > 2 && sibling.startsWith(name));
  const guesses = deeper.length === 0 && near ? [[...located.path, near]] : deeper.map(({ path }) => path);
  const hint = `did you mean ${guesses.map((path) => `\`${path.join(" ")}\``).join(" or ")}?`;
  return new UsageError(`unknown command "${name}"`, guesses.length > 0 ? hint : helpHint(located, "commands"));
}

function checkFlag(located: Located, { name, rawName, value, inlineValue }: TypedFlag, flags: Named[]): void {
  const flag = flags.find((known) => known.name === name);
  if (!flag) {
    const forms = [...flags.map((known) => longFormOf(known).form), "--help"];
    const guess = rawName.startsWith("--")
      ? (forms.find((form) => form.startsWith(rawName)) ?? nearest(rawName, forms))
      : undefined;
    throw new UsageError(`unknown flag ${rawName}`, guess ? `did you mean \`${guess}\`?` : helpHint(located, "flags"));
  }
  if (flag.type === "boolean") {
    // citty would take `--volumes=no` for a yes.
    if (value === undefined || value === "true" || value === "false") return;
    throw new UsageError(`${rawName} takes no value`, "give it alone, or leave it out");
  }
  if (value === undefined || (!inlineValue && /^--?[a-z]/.test(value)))
    throw new UsageError(`${rawName} needs a value`, helpHint(located, "flags"));
  if ("options" in flag && flag.options?.includes(value) === false)
    throw new UsageError(`${rawName} is "${value}"`, suggest(value, flag.options));
}

function checkCount(located: Located, positionals: string[]): void {
  const slots = positionalsOf(located.command);
  const absent = slots.slice(positionals.length).find(isRequired);
  if (absent) throw new UsageError(`${absent.name.toUpperCase()} is missing`, exampleHint(located));
  if (positionals.length === 0 || positionalAt(located.command, positionals.length - 1)) return;
  // A word after a name may be a secret meant as its value, so it is not repeated.
  const which = slots.length > 0 ? `after "${positionals[slots.length - 1]}"` : `"${positionals[0]}"`;
  throw new UsageError(`unexpected argument ${which}`, exampleHint(located));
}

function helpHint({ path }: Located, what: string): string {
  return `\`${path.join(" ")} --help\` lists the ${what}`;
}

export function exampleHint({ command }: Located): string {
  return `write it like \`${command.examples[0].split("  #")[0]}\`; --help says more`;
}
