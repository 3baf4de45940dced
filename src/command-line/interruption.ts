import { UserError } from "#diagnostics/user-error";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Until disposed, a request to stop aborts `signal` instead of ending the process, which can then clean up. */
export function catchInterruption(): Disposable & { signal: AbortSignal } {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort(new UserError("interrupted", "run the command again to finish it"));
  for (const name of SIGNALS) process.on(name, interrupt);
  return {
    signal: controller.signal,
    [Symbol.dispose]() {
      for (const name of SIGNALS) process.off(name, interrupt);
    },
  };
}
