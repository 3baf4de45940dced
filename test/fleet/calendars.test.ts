import { expect, test } from "bun:test";
import { closureAt } from "#fleet/schedule/calendars";

const DAY = 86_400_000;

/** The weekdays of a year on which a market is shut at 14:00 UTC. */
function holidaysOf(calendar, year) {
  const noons = Array.from({ length: 366 }, (_, day) => new Date(Date.UTC(year, 0, 1, 14) + day * DAY));
  return noons
    .filter((noon) => noon.getUTCFullYear() === year && closureAt({ calendar }, noon.getTime()) === "holiday")
    .map((noon) => noon.toISOString().slice(5, 10))
    .join(" ");
}

test.each([
  ["us-equities", 2022, "01-17 02-21 04-15 05-30 06-20 07-04 09-05 11-24 12-26"],
  ["us-equities", 2026, "01-01 01-19 02-16 04-03 05-25 06-19 07-03 09-07 11-26 12-25"],
  ["us-equities", 2027, "01-01 01-18 02-15 03-26 05-31 06-18 07-05 09-06 11-25 12-24"],
  ["london-equities", 2021, "01-01 04-02 04-05 05-03 05-31 08-30 12-27 12-28"],
  ["london-equities", 2026, "01-01 04-03 04-06 05-04 05-25 08-31 12-25 12-28"],
  ["london-equities", 2033, "01-03 04-15 04-18 05-02 05-30 08-29 12-26 12-27"],
  ["eu-equities", 2025, "01-01 04-18 04-21 05-01 12-24 12-25 12-26 12-31"],
  ["us-futures", 2023, "01-02 04-07 12-25"],
  ["us-futures", 2027, "01-01 03-26 12-24"],
  ["crypto-24-7", 2026, ""],
])("%s closes for its holidays in %d", (calendar, year, expected) => {
  expect(holidaysOf(calendar, year)).toBe(expected);
});

test.each(["2038-04-23", "2049-04-16", "2076-04-17", "2100-03-26", "2285-03-20"])("Good Friday is %s", (date) => {
  expect(closureAt({ calendar: "eu-equities" }, Date.parse(`${date}T12:00Z`))).toBe("holiday");
});

test.each([
  ["us-equities", "regular", "2026-06-01T09:29-04:00", "session-closed"],
  ["us-equities", "regular", "2026-06-01T09:30-04:00", undefined],
  ["us-equities", "regular", "2026-06-01T16:00-04:00", "session-closed"],
  ["us-equities", "after-hours", "2026-06-01T16:00-04:00", undefined],
  ["us-equities", "pre-market", "2026-01-05T04:00-05:00", undefined],
  ["us-equities", "any-open", "2026-06-01T20:00-04:00", "session-closed"],
  ["us-equities", "any-open", "2026-06-06T12:00-04:00", "weekday-closed"],
  ["us-equities", "regular", "2026-11-27T13:00-05:00", "session-closed"],
  ["us-equities", "any-open", "2026-12-24T16:59-05:00", undefined],
  ["us-equities", "any-open", "2025-07-03T17:00-04:00", "session-closed"],
  ["london-equities", "regular", "2026-06-01T16:29+01:00", undefined],
  ["london-equities", "regular", "2026-12-24T12:29Z", undefined],
  ["london-equities", "regular", "2026-12-31T12:30Z", "session-closed"],
  ["london-equities", "regular", "2028-12-22T12:30Z", "session-closed"],
  ["eu-equities", "regular", "2026-06-01T08:59+02:00", "session-closed"],
  ["us-futures", "regular", "2026-06-01T16:30-05:00", "session-closed"],
  ["us-futures", "regular", "2026-06-01T23:59-05:00", undefined],
  ["us-futures", "regular", "2026-06-07T12:00-05:00", "weekday-closed"],
  ["us-futures", "regular", "2026-06-05T17:00-05:00", "weekday-closed"],
  ["us-futures", "regular", "2025-12-24T17:00-06:00", "holiday"],
  ["us-futures", "regular", "2025-12-25T17:00-06:00", undefined],
  ["us-futures", "regular", "2026-06-07T17:00-05:00", undefined],
  ["us-futures", "regular", "2026-11-26T11:59-06:00", undefined],
  ["us-futures", "regular", "2026-11-26T12:00-06:00", "session-closed"],
  ["us-futures", "regular", "2026-11-26T17:00-06:00", undefined],
  ["us-futures", "regular", "2026-11-27T12:14-06:00", undefined],
  ["us-futures", "regular", "2026-12-24T12:15-06:00", "session-closed"],
  ["us-futures", "regular", "2026-07-03T12:00-05:00", "session-closed"],
  ["crypto-24-7", "any-open", "2026-12-25T23:59Z", undefined],
])("%s, %s at %s: %p", (calendar, session, time, closure) => {
  expect(closureAt({ calendar, session }, Date.parse(time))).toBe(closure);
});
