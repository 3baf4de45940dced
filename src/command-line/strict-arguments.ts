import { type ParseArgsOptionsConfig, parseArgs } from "node:util";
import type { ArgsDef, CommandDef } from "citty";
import { UserError } from "#diagnostics/user-error";

export const USAGE_HINT = "add --help to see the usage";

/**
 * citty ignores what it does not know, and `claw up --fxi` must not pass for `claw up`.
 * A last positional argument whose `valueHint` ends in `...` takes any number of words.
 */
export function refuseUnknownArguments(command: CommandDef, declared: ArgsDef, args: string[]): void {
  const options = optionsOf(declared);
  const { tokens, positionals } = parseArgs({ args, options, strict: false, allowNegative: true, tokens: true });
  for (const token of tokens) {
    if (token.kind === "positional" && command.subCommands) {
      throw new UserError(`unknown command "${token.value}"`, USAGE_HINT);
    }
    if (token.kind !== "option") continue;
    const option = options[token.name];
    if (!option) throw new UserError(`unknown flag ${token.rawName}`, USAGE_HINT);
    const lacksValue = token.value === undefined || (!token.inlineValue && /^--?[a-z]/.test(token.value));
    if (option.type === "string" && lacksValue) throw new UserError(`${token.rawName} needs a value`, USAGE_HINT);
  }

  const slots = Object.values(declared).filter(({ type }) => type === "positional");
  const surplus = slots.at(-1)?.valueHint?.endsWith("...") ? undefined : positionals[slots.length];
  if (surplus === undefined) return;
  // A word after a name may be a secret meant as its value, so it is not repeated.
  const which = slots.length > 0 ? `after "${positionals[slots.length - 1]}"` : `"${surplus}"`;
  throw new UserError(`unexpected argument ${which}`, USAGE_HINT);
}

function optionsOf(declared: ArgsDef): ParseArgsOptionsConfig {
  const options: ParseArgsOptionsConfig = Object.create(null);
  for (const [name, argument] of Object.entries(declared)) {
    if (argument.type === "positional") continue;
    const type = argument.type === "boolean" ? "boolean" : "string";
    const aliases = "alias" in argument ? [argument.alias ?? []].flat() : [];
    const short = aliases.find((alias) => alias.length === 1);
    options[name] = short ? { type, short } : { type };
    for (const alias of aliases) if (alias !== short) options[alias] = { type };
  }
  return options;
}
