import { log } from "#command-line/log";

/** Says what a slow step is doing. It goes to standard error, which leaves standard output to results. */
export function progress(message: string): void {
  log.info(`[claw] ${message}`);
}
