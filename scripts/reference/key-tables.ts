import { describe, type Shape } from "#pod/conform";

interface Options {
  /** Whether to leave out what lies under a key, because another table has it. */
  deepest?: (key: string) => boolean;
}

/** A Markdown table with a row for every key of a schema, at any depth. */
export function keyTables(schema: object, { deepest = () => false }: Options = {}): string {
  const { later } = schema as Shape;
  const table = ["| Key | Value | Meaning |", "|---|---|---|", ...rowsUnder(schema, "", deepest)].join("\n");
  return later ? `${table}\n\nNot supported yet, and refused: ${later.map(code).join(", ")}.` : table;
}

function rowsUnder(shape: Shape, path: string, deepest: (key: string) => boolean): string[] {
  if (shape.anyOf) return shape.anyOf.flatMap((form) => rowsUnder(form, path, deepest));
  if (shape.items) return rowsUnder(shape.items, `${path}[]`, deepest);
  if (shape.patternProperties) {
    return Object.values(shape.patternProperties).flatMap((member) => rowsUnder(member, `${path}.*`, deepest));
  }
  return Object.entries(shape.properties ?? {}).flatMap(([key, member]) => {
    const name = path ? `${path}.${key}` : key;
    return [
      row(name, member, shape.required?.includes(key) ?? false),
      ...(deepest(key) ? [] : rowsUnder(member, name, deepest)),
    ];
  });
}

function row(name: string, shape: Shape, isRequired: boolean): string {
  const meaning = [
    isRequired && "Required.",
    shape.description,
    shape.default !== undefined && `Default ${code(shape.default)}.`,
    shape.spellings?.length && `Also spelt ${shape.spellings.map(code).join(" or ")}.`,
  ];
  return `| ${code(name)} | ${describe(shape)} | ${meaning.filter(Boolean).join(" ")} |`;
}

function code(value: unknown): string {
  return `\`${value}\``;
}
