import { defineCommand } from "citty";
import { VERSION } from "#contracts/version";
import { build } from "./commands/build.ts";
import { check } from "./commands/check.ts";
import { compose } from "./commands/compose.ts";
import { doctor } from "./commands/doctor.ts";
import { down } from "./commands/down.ts";
import { health } from "./commands/health.ts";
import { inspect } from "./commands/inspect.ts";
import { logs } from "./commands/logs.ts";
import { ps } from "./commands/ps.ts";
import { pull } from "./commands/pull.ts";

// Commands import their heavy modules as they run, which keeps `claw --help` instant.
export const claw = defineCommand({
  meta: { name: "claw", version: VERSION, description: "Run AI agents that cannot be trusted" },
  subCommands: {
    doctor,
    check,
    build,
    inspect,
    pull,
    down,
    ps,
    health,
    logs,
    compose,
  },
});
