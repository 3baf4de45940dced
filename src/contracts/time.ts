import { parseDuration } from "./duration.ts";

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

/**
 * Epoch milliseconds of an RFC 3339 time, with their fraction. `Date.parse` alone would drop that, and guess at a
 * missing zone or at `01/02/2027`.
 */
export function parseTime(text: string): number | undefined {
  const [, seconds, fraction = "0", zone] = RFC_3339.exec(text) ?? [];
  const time = Date.parse(`${seconds}${zone}`);
  return seconds === undefined || Number.isNaN(time) || !isDate(seconds) ? undefined : time + Number(fraction) * 1000;
}

/** `Date.parse` takes 31 February for a day in March. */
function isDate(text: string): boolean {
  const day = Number(text.slice(8, 10));
  return day <= 28 || new Date(text.slice(0, 10)).getUTCDate() === day;
}

/** The moment meant by a `since` value: a duration back from `now`, or a time. */
export function parseSince(text: string, now: number): number | undefined {
  const duration = parseDuration(text);
  return duration === undefined ? parseTime(text) : now - duration;
}
