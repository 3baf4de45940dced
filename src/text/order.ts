/** Orders names without regard to case. `localeCompare` would add megabytes of collation tables to a binary. */
export function compareNames(one: string, other: string): number {
  const [first, second] = [one.toLowerCase(), other.toLowerCase()];
  return Number(first > second) - Number(first < second);
}
