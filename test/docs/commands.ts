import { stepsIn } from "./pages.ts";

const OURS = /^(?:\w+=\S+ )*((?:claw|clawdi)(?: .*)?)$/;

/** Every `claw` and `clawdi` command that a page shows, in a block or in its prose, without what the shell would take. */
export function commandsIn({ blocks, spans }) {
  const synopses = blocks.filter(({ language }) => language === "text").flatMap(({ body }) => body.split("\n"));
  const typed = blocks.flatMap(stepsIn).map(({ command }) => command);
  return [...typed, ...synopses, ...spans].flatMap(commandsOfLine);
}

export function commandsOfLine(line) {
  const parts = line.replace(/\s+# .*/, "").split(/ (?:&&|\|\|?|[<>]|>>) |[$<]\(|\)"?$/);
  return parts.flatMap((part) => OURS.exec(part.trim())?.[1] ?? []);
}

/** The words of a command, with each optional part taken, and the first of each choice. */
export function wordsOf(command) {
  const words = command.replaceAll(/\[flags]|[[\]]|\b\|[\w|-]+/g, "").match(/"[^"]*"|'[^']*'|\S+/g);
  return words.map((word) => word.replace(/^(["'])(.*)\1$/, "$2"));
}
