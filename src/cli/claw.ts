import { defineCommand } from "citty";
import { VERSION } from "#contracts/version";
import { agent } from "./commands/agent.ts";
import { api } from "./commands/api.ts";
import { approvals } from "./commands/approvals.ts";
import { audit } from "./commands/audit.ts";
import { build } from "./commands/build.ts";
import { check } from "./commands/check.ts";
import { compose } from "./commands/compose.ts";
import { config } from "./commands/config.ts";
import { dashboard } from "./commands/dashboard.ts";
import { discover } from "./commands/discover.ts";
import { doctor } from "./commands/doctor.ts";
import { down } from "./commands/down.ts";
import { health } from "./commands/health.ts";
import { history } from "./commands/history.ts";
import { init } from "./commands/init.ts";
import { inspect } from "./commands/inspect.ts";
import { invoke } from "./commands/invoke.ts";
import { logs } from "./commands/logs.ts";
import { memory } from "./commands/memory.ts";
import { plan } from "./commands/plan.ts";
import { ps } from "./commands/ps.ts";
import { pull } from "./commands/pull.ts";
import { release } from "./commands/release.ts";
import { run } from "./commands/run.ts";
import { up } from "./commands/up.ts";

// Commands import their heavy modules as they run, which keeps `claw --help` instant.
export const claw = defineCommand({
  meta: { name: "claw", version: VERSION, description: "Run AI agents that cannot be trusted" },
  subCommands: {
    doctor,
    init,
    agent,
    check,
    build,
    inspect,
    pull,
    discover,
    config,
    plan,
    up,
    down,
    ps,
    health,
    logs,
    dashboard,
    invoke,
    api,
    approvals,
    release,
    compose,
    run,
    audit,
    history,
    memory,
  },
});
