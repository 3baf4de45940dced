/** Orders names without regard to case. `localeCompare` would add megabytes of collation tables to a binary. */
export function compareNames(one: string, other: string): number {
  return compareText(one.toLowerCase(), other.toLowerCase());
}

/** The order of a plain `sort()`, for sorting by a field. */
export function compareText(one: string, other: string): number {
  return Number(one > other) - Number(one < other);
}
