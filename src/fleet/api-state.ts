import type { Principal } from "#contracts/fleet";
import type { Overrides } from "#files/overrides";
import type { Containers } from "./containers/containers.ts";
import type { CallsUnderWay } from "./http/calls-under-way.ts";
import type { Roster } from "./pod/roster.ts";
import type { Scheduler } from "./schedule/scheduler.ts";
import type { Settings } from "./settings.ts";

/** What the routes work with. */
export interface ApiState {
  settings: Settings;
  roster: Roster;
  principals: Principal[];
  containers: Containers;
  overrides: Overrides;
  scheduler: Scheduler;
  underWay: CallsUnderWay;
}
