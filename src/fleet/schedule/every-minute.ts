const MINUTE_MS = 60_000;

/**
 * Calls `tick` as each minute begins, until the returned function is called. Each wait is measured afresh, so a clock
 * that is set, or a host that sleeps, is followed within a minute.
 */
export function everyMinute(tick: () => void): () => void {
  let timer: Timer;
  const wait = (): void => {
    timer = setTimeout(
      () => {
        // Before the tick: a timer that came a moment early is then set again for the very same minute.
        wait();
        tick();
      },
      MINUTE_MS - (Date.now() % MINUTE_MS),
    );
  };
  wait();
  return () => clearTimeout(timer);
}
