import type { Driver } from "./driver.ts";
import { generic } from "./generic/driver.ts";

export const DRIVERS: ReadonlyMap<string, Driver> = new Map([generic].map((driver) => [driver.type, driver]));
