let lastMs = 0;
let lastPrefix = "";
let micros = 0;

/** The time in RFC 3339, later at each call, so that `after` can page through a log without missing a line. */
export function nextTimestamp(): string {
  const now = Date.now();
  if (now > lastMs || ++micros === 1000) {
    lastMs = Math.max(now, lastMs + 1);
    lastPrefix = new Date(lastMs).toISOString().slice(0, -1);
    micros = 0;
  }
  return `${lastPrefix}${String(micros).padStart(3, "0")}Z`;
}
