import { HOST_TARGET } from "#release/names";
import type { Packed } from "./pack.ts";

const LINKS = { linux: "glibc 2.17 or later", darwin: "macOS 13's libSystem, libc++, libicucore, libresolv" };

/** The table of docs/install.md, in Markdown, with a column for each target. */
export function sizeTable(packed: Packed[]): string {
  const roles = [...new Set(packed.flatMap(({ sizes }) => [...sizes.keys()]))].sort();
  const row = (title: string, cell: (one: Packed) => string): string[] => [title, ...packed.map(cell)];
  return markdown([
    row("", ({ target }) => `\`${target.name}\``),
    ...roles.map((role) => row(`\`${role}\``, ({ sizes }) => megabytes(sizes.get(role)))),
    row("What the installer downloads", ({ download }) => megabytes(download)),
    row("Holds", ({ target }) => (target.name === HOST_TARGET ? "machine code" : "JavaScript")),
    row("Links", ({ target }) => LINKS[target.linux ? "linux" : "darwin"]),
    row("Run", ({ target, started }) => started ?? (target.linux ? "no" : "no; signature checked")),
  ]);
}

function megabytes(bytes: number | undefined): string {
  return bytes === undefined ? "" : `${Math.round(bytes / 1e6)} MB`;
}

function markdown([header = [], ...rows]: string[][]): string {
  const lines = [header, header.map(() => "---"), ...rows];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
