import { parseSince } from "#contracts/duration";
import { UserError } from "#diagnostics/user-error";

/** The moment that a flag names, as epoch milliseconds. */
export function timeFlag(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const time = parseSince(text, Date.now());
  if (time !== undefined) return time;
  throw new UserError(
    `--${flag} is "${text}"`,
    "give a duration such as 90m or 48h, or a time such as 2027-01-31T09:00:00Z",
  );
}

export function countFlag(flag: string, text: string | undefined, least: number): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new UserError(`--${flag} is "${text}"`, `give a whole number, ${least} or more`);
}
