import { Cron } from "croner";
import type { ScheduleEntry } from "#contracts/schedule";
import { zoneOf } from "./calendars.ts";

/** An entry's first slot after a time; undefined if there is none. */
export type SlotFinder = (entry: ScheduleEntry, after: number) => number | undefined;

/**
 * For one pass over the entries, which mostly share a few schedules. No Cron outlives the pass: thousands of them
 * would be most of our memory.
 */
export function slotFinder(): SlotFinder {
  const found = new Map<string, number | undefined>();
  return (entry, after) => {
    const timezone = zoneOf(entry);
    const key = `${entry.schedule} ${timezone} ${after}`;
    if (!found.has(key)) {
      // As in classic cron, times of day that are spelt out run once each when the clocks change.
      const cron = new Cron(entry.schedule.trim(), { timezone, sloppyRanges: true, fixedTimeRule: "no-wildcard" });
      found.set(key, cron.nextRun(new Date(after))?.getTime());
    }
    return found.get(key);
  };
}
