import type { Driver } from "./driver.ts";
import { generic } from "./generic/driver.ts";
import { openclaw } from "./openclaw/driver.ts";

export const DRIVERS: ReadonlyMap<string, Driver> = new Map([generic, openclaw].map((driver) => [driver.type, driver]));

/** Every `CLAW_TYPE` of the language, with a driver or not. */
export const RUNNER_TYPES: string[] = [
  ...new Set([...DRIVERS.keys(), "openclaw", "hermes", "nanobot", "picoclaw", "nullclaw", "microclaw", "nanoclaw"]),
];
