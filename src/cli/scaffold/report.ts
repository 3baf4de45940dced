import { existsSync } from "node:fs";
import { join } from "node:path";
import { log } from "#command-line/log";
import { shown } from "#pod/paths";
import type { Change } from "#scaffold/changes";
import type { Proposal } from "#scaffold/proposal";
import { printable } from "#text/printable";

export function listChanges(folder: string, { changes, warnings }: Proposal): void {
  for (const { path, before } of changes) {
    console.log(`${before === undefined ? "create" : "extend"}  ${shown(join(folder, path))}`);
  }
  for (const warning of warnings) log.warn(printable(warning));
}

export function showAdditions({ changes }: Proposal): void {
  for (const change of changes) console.log(`\n--- ${change.path}\n${additionOf(change).trimEnd()}`);
}

/** A change adds one stretch of text, and removes nothing. */
function additionOf({ text, before = "" }: Change): string {
  let start = 0;
  while (start < before.length && text[start] === before[start]) start++;
  return text.slice(start, start + text.length - before.length);
}

export function showNextSteps(folder: string, { variables }: Proposal): void {
  const fill = existsSync(join(folder, ".env")) ? "In .env, set" : "Copy .env.example to .env, and set";
  const steps = [
    ...(variables.length > 0 ? [`${fill} ${variables.join(", ")}`] : []),
    "claw check",
    "claw up --fix -d",
  ];
  console.log(`\nNext${shown(folder) === "." ? "" : `, in ${shown(folder)}`}:`);
  for (const [index, step] of steps.entries()) console.log(`  ${index + 1}. ${step}`);
}
