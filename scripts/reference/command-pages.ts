import { type Located, walkCommands } from "#command-line/command";
import { argumentRows, commandLists, exampleLines, flagRows, type Row, usageLines } from "#command-line/help";

/** A program's commands by what they are for, and then each one that runs, as its --help has it. */
export function commandPages(root: Located): string {
  const [name] = root.path;
  const index = commandLists(root.command).map(
    ([heading, rows]) => `- ${heading}: ${rows.map(([command]) => `[${command}](#${name}-${command})`).join(", ")}`,
  );
  return [
    `## ${name}`,
    `${root.command.description}.`,
    index.join("\n"),
    ...walkCommands(root).slice(1).map(page),
  ].join("\n\n");
}

function page(located: Located): string {
  const { path, command } = located;
  const opening = [`${path.length > 2 ? "####" : "###"} ${path.join(" ")}`, `${asText(command.description)}.`];
  if (!command.run) return opening.join("\n\n");
  const rows = [...argumentRows(command), ...flagRows(command)];
  return [
    ...opening,
    `\`${usageLines(located)[0]}\``,
    ...(rows.length > 0 ? [table(rows)] : []),
    ["```sh", ...exampleLines(command), "```"].join("\n"),
  ].join("\n\n");
}

function table(rows: Row[]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  const lines = rows.map(([term, meaning]) => line([`\`${term}\``, asText(meaning)]));
  return [line(["Argument", "Meaning"]), line(["---", "---"]), ...lines].join("\n");
}

/** Markdown would take `<name>` for a tag, and hide it. */
function asText(description: string): string {
  return description.replaceAll("<", "\\<");
}
