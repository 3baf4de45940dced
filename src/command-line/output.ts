import { fstatSync, writeFileSync } from "node:fs";
import { printable } from "#text/printable";
import { formatTable } from "#text/table";
import { STDOUT } from "./standard-streams.ts";

/** Prints `rows` as JSON, or as a table with a column for each of `columns`. */
export function printRows<Row extends object>(rows: Row[], columns: (keyof Row & string)[], asJson?: boolean): void {
  const header = columns.map((column) => column.toUpperCase());
  const cells = rows.map((row) => columns.map((column) => cellOf(row[column])));
  if (asJson) printJson(rows);
  else printText(formatTable(header, cells));
}

export function printJson(value: unknown): void {
  printText(JSON.stringify(value, null, 2));
}

/** `console.log` ignores every failure. That suits a pipe whose reader has left, but not a file on a full disk. */
export function printText(text: string): void {
  if (fstatSync(STDOUT).isFile()) writeFileSync(STDOUT, `${text}\n`);
  else console.log(text);
}

function cellOf(value: unknown): string {
  return printable([value ?? ""].flat().join(", ")) || "-";
}
