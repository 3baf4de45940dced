import { findCommand } from "#command-line/find-command";
import { invocationOf } from "#command-line/invocation";

/** The words after each mention of `program` in a line of shell, up to where its command ends. */
export function commandsIn(line, program) {
  const mentions = line.split("  # ")[0].matchAll(new RegExp(`(?:^|[(|&] ?)${program} ((?:"[^"]*"|[^"|&<>)])*)`, "g"));
  return [...mentions].map(([, rest]) => rest.match(/"[^"]*"|\S+/g).map((word) => word.replace(/^"(.*)"$/, "$1")));
}

/** The command that these words would run. It throws what the user would be told if they are wrong. */
export function commandRunBy(root, words) {
  const line = findCommand(root, words);
  invocationOf(line);
  return line.command;
}
