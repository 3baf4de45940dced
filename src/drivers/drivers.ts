import type { Driver } from "./driver.ts";
import { generic } from "./generic/driver.ts";
import { openclaw } from "./openclaw/driver.ts";

export const DRIVERS: ReadonlyMap<string, Driver> = new Map([generic, openclaw].map((driver) => [driver.type, driver]));
