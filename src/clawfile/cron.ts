import { Cron } from "croner";

const FIELD = /^(?:\*|\d+(?:-\d+)?)(?:\/\d+)?(?:,(?:\*|\d+(?:-\d+)?)(?:\/\d+)?)*$/;

/** Whether `schedule` is five cron fields of numbers, `*`, ranges, steps and lists, and ever comes round. */
export function isCron(schedule: string): boolean {
  const fields = schedule.trim().split(/\s+/);
  if (fields.length !== 5 || !fields.every((field) => FIELD.test(field))) return false;
  try {
    return new Cron(fields.join(" "), { sloppyRanges: true }).nextRun() !== null;
  } catch {
    return false;
  }
}
