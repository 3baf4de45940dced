/**
 * Where the JSON object that ends `line` begins; undefined if its braces do not close. It reads backwards, since what
 * stands before the object can be anything.
 */
export function startOfTrailingObject(line: string): number | undefined {
  const end = line.trimEnd().length - 1;
  if (line[end] !== "}") return undefined;
  let depth = 0;
  let isInString = false;
  for (let at = end; at >= 0; at--) {
    if (line[at] === '"' && !isEscaped(line, at)) isInString = !isInString;
    else if (!isInString && line[at] === "}") depth++;
    else if (!isInString && line[at] === "{" && --depth === 0) return at;
  }
  return undefined;
}

function isEscaped(line: string, at: number): boolean {
  let backslashes = 0;
  while (line[at - backslashes - 1] === "\\") backslashes++;
  return backslashes % 2 === 1;
}
