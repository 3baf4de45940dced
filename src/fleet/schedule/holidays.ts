// The days on which markets close, by rule, so that no year needs a list. Closures by decree cannot be foreseen.
type Day = Temporal.PlainDate;

const [MONDAY, THURSDAY, FRIDAY] = [1, 4, 5];
export const [SATURDAY, SUNDAY] = [6, 7];

export function nyseHolidays(year: number): Day[] {
  return [
    americanNewYear(year),
    firstFrom(MONDAY, day(year, 1, 15)), // Martin Luther King Jr. Day
    firstFrom(MONDAY, day(year, 2, 15)), // Washington's Birthday
    goodFriday(year),
    firstFrom(MONDAY, day(year, 5, 25)), // Memorial Day
    nearestWeekday(day(year, 6, 19)),
    nearestWeekday(day(year, 7, 4)),
    firstFrom(MONDAY, day(year, 9, 1)), // Labor Day
    thanksgiving(year),
    nearestWeekday(day(year, 12, 25)),
  ];
}

/** These count only where they are neither holidays nor in a weekend. */
export function nyseHalfDays(year: number): Day[] {
  return [day(year, 7, 3), thanksgiving(year).add({ days: 1 }), day(year, 12, 24)];
}

export function englishBankHolidays(year: number): Day[] {
  const christmas = weekdayFrom(day(year, 12, 25));
  return [
    weekdayFrom(day(year, 1, 1)),
    goodFriday(year),
    easterMonday(year),
    firstFrom(MONDAY, day(year, 5, 1)),
    firstFrom(MONDAY, day(year, 5, 25)),
    firstFrom(MONDAY, day(year, 8, 25)),
    christmas,
    weekdayFrom(christmas.add({ days: 1 })),
  ];
}

/** The last weekdays before Christmas and before the new year. */
export function londonHalfDays(year: number): Day[] {
  return [weekdayUpTo(day(year, 12, 24)), weekdayUpTo(day(year, 12, 31))];
}

export function xetraHolidays(year: number): Day[] {
  const december = [24, 25, 26, 31].map((date) => day(year, 12, date));
  return [day(year, 1, 1), goodFriday(year), easterMonday(year), day(year, 5, 1), ...december];
}

export function futuresHolidays(year: number): Day[] {
  return [americanNewYear(year), goodFriday(year), nearestWeekday(day(year, 12, 25))];
}

const day = (year: number, month: number, date: number): Day => new Temporal.PlainDate(year, month, date);
const thanksgiving = (year: number): Day => firstFrom(THURSDAY, day(year, 11, 22));
const goodFriday = (year: number): Day => easter(year).subtract({ days: 2 });
const easterMonday = (year: number): Day => easter(year).add({ days: 1 });

/** The first such weekday on or after `start`. */
function firstFrom(weekday: number, start: Day): Day {
  return start.add({ days: (weekday - start.dayOfWeek + 7) % 7 });
}

function weekdayFrom(start: Day): Day {
  return start.dayOfWeek < SATURDAY ? start : firstFrom(MONDAY, start);
}

function weekdayUpTo(end: Day): Day {
  return end.subtract({ days: Math.max(0, end.dayOfWeek - FRIDAY) });
}

/** The exchanges do not close on 31 December for a New Year's Day that falls on a Saturday. */
function americanNewYear(year: number): Day {
  const first = day(year, 1, 1);
  return first.dayOfWeek === SATURDAY ? first : weekdayFrom(first);
}

function nearestWeekday(date: Day): Day {
  return date.dayOfWeek === SATURDAY ? date.subtract({ days: 1 }) : weekdayFrom(date);
}

/** The Sunday after the Gregorian calendar's first full moon of spring. */
function easter(year: number): Day {
  const century = Math.floor(year / 100);
  const lunarYear = year % 19;
  const drift = century - Math.floor(century / 4) - Math.floor((8 * century + 13) / 25);
  const age = (19 * lunarYear + 15 + drift) % 30;
  const isPulledBack = age === 29 || (age === 28 && lunarYear > 10);
  const fullMoon = day(year, 3, 21).add({ days: isPulledBack ? age - 1 : age });
  return firstFrom(SUNDAY, fullMoon.add({ days: 1 }));
}
