import { defineCommand } from "citty";
import { VERSION } from "#contracts/version";
import { aiProvider } from "./ai-provider.ts";
import { key } from "./key.ts";
import { memory } from "./memory.ts";
import { agent, project } from "./project.ts";
import { inject, read, run } from "./resolving.ts";
import { mcp, serve } from "./servers.ts";
import { push, session } from "./session.ts";
import { setup } from "./setup.ts";
import { vault } from "./vault.ts";
import { wallet } from "./wallet.ts";

export const clawdi = defineCommand({
  meta: { name: "clawdi", version: VERSION, description: "Shared memory, searchable sessions and a vault for agents" },
  subCommands: {
    setup,
    memory,
    push,
    session,
    project,
    agent,
    vault,
    read,
    inject,
    run,
    "ai-provider": aiProvider,
    wallet,
    mcp,
    serve,
    key,
  },
});
