import Type, { type TString, type TStringOptions } from "typebox";

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?)(ns|us|µs|ms|s|m|h)/g;
const WHOLE = /^(?:\d+(?:\.\d+)?(?:ns|us|µs|ms|s|m|h))+$/;

export function Duration(options: TStringOptions = {}): TString {
  return Type.String({ pattern: WHOLE.source, expected: "a duration such as 90s, 15m or 24h", ...options });
}

/** Milliseconds in a duration such as `90s` or `1h30m`. There is no unit for days. */
export function parseDuration(text: string): number | undefined {
  if (!WHOLE.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit = ""] of text.matchAll(PART)) total += Number(amount) * (UNIT_MS[unit] ?? 0);
  return total;
}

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
