import { printable } from "#text/printable";
import { formatTable } from "#text/table";

/** Prints `rows` as JSON, or as a table with a column for each of `columns`. */
export function printRows<Row extends object>(rows: Row[], columns: (keyof Row & string)[], asJson?: boolean): void {
  const header = columns.map((column) => column.toUpperCase());
  const cells = rows.map((row) => columns.map((column) => cellOf(row[column])));
  if (asJson) printJson(rows);
  else console.log(formatTable(header, cells));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

function cellOf(value: unknown): string {
  return printable([value ?? ""].flat().join(", ")) || "-";
}
