// What a build file takes from its context.
import { Arg, Env, type Flag, type Instruction, JSONInstruction } from "dockerfile-ast";

const VARIABLE = /\$(?:(\w+)|\{(\w+)\}|\{[^}]*\})/g;

/** What one instruction copies or mounts, as written. */
export function sourcesOf(instruction: Instruction): string[] {
  if (!(instruction instanceof JSONInstruction)) return [];
  if (instruction.getKeyword() === "RUN") return instruction.getFlags().flatMap(mountedSource);
  if (!["COPY", "ADD"].includes(instruction.getKeyword())) return [];
  if (instruction.getFlags().some((flag) => flag.getName() === "from")) return [];
  const quoted = instruction.getJSONStrings().map((word) => word.getValue().slice(1, -1));
  return (quoted.length > 0 ? quoted : wordsBeforeHeredoc(instruction)).slice(0, -1);
}

/** What `ARG` and `ENV` set. A name that is given two values has none here. */
export function variablesOf(instructions: Instruction[]): Map<string, string | undefined> {
  const values = new Map<string, string | undefined>();
  for (const instruction of instructions) {
    if (!(instruction instanceof Arg || instruction instanceof Env)) continue;
    for (const property of instruction.getProperties()) {
      const [name, value] = [property.getName(), property.getValue()];
      if (value !== null) values.set(name, !values.has(name) || values.get(name) === value ? value : undefined);
    }
  }
  return values;
}

/** A source as a pattern, in which a variable with no plain value stands for any name. */
export function asPattern(source: string, variables: ReadonlyMap<string, string | undefined>): string {
  const expand = (text: string, valueFor: (name: string) => string): string =>
    text.replace(VARIABLE, (_whole, bare?: string, braced?: string) => valueFor(bare ?? braced ?? ""));
  return expand(source, (name) => expand(variables.get(name) ?? "*", () => "*"));
}

/** The parser gives the words of a heredoc's text as arguments too. */
function wordsBeforeHeredoc(instruction: Instruction): string[] {
  const words = instruction.getArguments();
  const lastLine = words.find((word) => word.getValue().startsWith("<<"))?.getRange().start.line ?? Infinity;
  return words.filter((word) => word.getRange().start.line <= lastLine).map((word) => word.getValue());
}

/** A `RUN --mount` binds the whole context unless it says otherwise. */
function mountedSource(flag: Flag): string[] {
  const options = Object.fromEntries((flag.getValue() ?? "").split(",").map((option) => option.split("=")));
  const { type = "bind", from, src = ".", source = src } = options;
  return flag.getName() === "mount" && type === "bind" && !from ? [source] : [];
}
