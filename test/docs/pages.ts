import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../support/binaries.ts";

const FENCE = /^( *)```(\w*)(?: title=(\S+))?\n(.*?)^\1```$/gms;

/** Every page of the manual. */
export const PAGES = ["*.md", "docs/**/*.md", "examples/README.md", "examples/*/README.md"]
  .flatMap((pattern) => [...new Bun.Glob(pattern).scanSync(repository)])
  .sort()
  .map(readPage);

export function readPage(path) {
  return pageOf(readFileSync(join(repository, path), "utf8"), path);
}

/** A page as its fenced `blocks`, the `prose` around them, and the code `spans` in that. `title=` names a block's file. */
export function pageOf(text, path = "docs/sample.md") {
  const blocks = Array.from(text.matchAll(FENCE), ([, indent, language, file, body]) => ({
    language,
    file,
    body: body.replaceAll(new RegExp(`^${indent}`, "gm"), ""),
  }));
  const prose = text.replaceAll(FENCE, "");
  const spans = Array.from(prose.matchAll(/(`+)(.+?)\1/gs), ([, , code]) => code.replaceAll(/\s+/g, " ").trim());
  return { path, text, blocks, prose, spans };
}

/** The commands of an `sh` or `console` block, each with the lines that it is shown to print. */
export function stepsIn({ language, body }) {
  const text = body.replaceAll(/ *\\\n\s*/g, " ").trimEnd();
  if (language === "sh") return text.split(/\n+/).map((command) => ({ command, shown: [] }));
  if (language !== "console") return [];
  const [, ...exchanges] = text.split(/^\$ /m).map((exchange) => exchange.split("\n"));
  return exchanges.map(([command, ...shown]) => ({ command, shown }));
}

/** What `check` finds in all the pages, each fault after the name of its page. */
export async function faultsInManual(check) {
  const faults = [];
  for (const page of PAGES) for (const fault of await check(page)) faults.push(`${page.path}: ${fault}`);
  return faults;
}
