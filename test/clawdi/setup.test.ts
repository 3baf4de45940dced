import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { parse } from "yaml";
import { binary } from "../support/binaries.ts";
import { eventually } from "../support/eventually.ts";
import { codexSession, machine } from "./support.ts";

/** Stands in for an agent's command: it notes what it is asked to add, and afterwards knows the server. */
const AGENT_COMMAND = '#!/bin/sh\ncase $2 in get|show) test -f "$0.added" ;; *) echo "$@" >> "$0.added" ;; esac\n';

test("setup adds the server and the skill to all four agents, once, and keeps what was there", async () => {
  const config =
    "# Mine\nmodel: small # cheap\nchannel: 123456789012345678901\nmcp_servers:\n  other:\n    command: other\n";
  using me = machine({
    ".claude/x": "",
    ".codex/skills/clawdi/SKILL.md": "My own",
    ".openclaw/x": "",
    ".hermes/config.yaml": config,
  });
  for (const program of ["claude", "codex", "openclaw"]) {
    me.write(`bin/${program}`, AGENT_COMMAND);
    chmodSync(me.path("bin", program), 0o755);
  }
  me.env.PATH = me.path("bin");

  await me.clawdi("setup", "--yes");
  expect(await me.clawdi("setup", "--yes")).not.toContain("added");

  expect(me.read("bin/claude.added")).toStartWith('mcp add-json --scope user clawdi {"type":"stdio","command":');
  expect(me.read("bin/codex.added")).toEndWith(`-- ${binary("clawdi")} mcp --sync codex\n`);
  expect(me.read("bin/openclaw.added")).toStartWith("mcp set clawdi {");
  expect(me.read(".hermes/config.yaml")).toStartWith(config);
  expect(parse(me.read(".hermes/config.yaml")).mcp_servers.clawdi.args).toEqual(["mcp", "--sync", "hermes"]);
  expect(me.read(".claude/skills/clawdi/SKILL.md")).toStartWith("---\nname: clawdi\n");
  expect(me.read(".codex/skills/clawdi/SKILL.md")).toBe("My own");
});

test.each([
  "mode: 0755\r\nrate: 1e3\r\nlist:\r\n- a",
  "mcp_servers:\n    other:\n        command: x # mine\n\n# Next\nmode: 0755\n",
  "mcp_servers: # none yet\nmode: 0755\n",
  "mcp_servers:\nmode: 0755\n",
  "mcp_servers: {}\nmode: 0755\n",
  "mcp_servers: []\nmode: 0755\n",
  "mcp_servers: { other: { command: x } }\nmode: 0755\n",
])("setup respells nothing else in Hermes' config: %j", async (config) => {
  using me = machine({ ".hermes/config.yaml": config });
  await me.clawdi("setup", "--yes");

  const written = me.read(".hermes/config.yaml");
  expect(parse(written).mcp_servers.clawdi.command).toBe(binary("clawdi"));
  for (const line of config.split("\n").slice(1)) expect(written).toContain(line);
  expect(written).toContain("mode: 0755");
});

test("servers that Hermes' config shares with another key are left to the user", async () => {
  const config = "mcp_servers: &all { other: { command: x } }\nspare: *all\n";
  using me = machine({ ".hermes/config.yaml": config });
  expect(await me.refusal("setup", "--yes")).toContain("add this under mcp_servers: clawdi: {");
  expect(me.read(".hermes/config.yaml")).toBe(config);
});

test("a config that cannot be read is left as it is", async () => {
  using me = machine({ ".hermes/config.yaml": "model: [unclosed\n" });
  expect(await me.refusal("setup", "--yes")).toContain("is not valid YAML");
  expect(me.read(".hermes/config.yaml")).toBe("model: [unclosed\n");
});

test("an API key is kept out of the agent's config", async () => {
  using me = machine({ ".hermes/x": "" });
  me.env.CLAWDI_AUTH_TOKEN = await me.clawdi("key", "create", "ana");
  await me.clawdi("setup", "--yes", "--no-daemon");

  const { args } = parse(me.read(".hermes/config.yaml")).mcp_servers.clawdi;
  expect(args).toEqual(["mcp", "--auth-token-file", me.path(".clawdi/keys/hermes")]);
  expect(me.read(".hermes/config.yaml")).not.toContain(me.env.CLAWDI_AUTH_TOKEN);
});

test("setup takes a key that is limited, and the agent then has only its tools", async () => {
  using me = machine({ ".hermes/x": "" });
  const key = await me.clawdi("key", "create", "ana", "--scope", "memories:read");
  expect(await me.attempt(["setup", "--yes", "--no-daemon"], { env: { CLAWDI_AUTH_TOKEN: key } })).toMatchObject({
    status: 0,
  });

  const { args } = parse(me.read(".hermes/config.yaml")).mcp_servers.clawdi;
  await using mcp = await me.stdio(args.slice(1));
  expect(await mcp.names()).toEqual(["memory_search"]);
});

test("the server is told where its agent's files are, when that is not the usual place", async () => {
  using me = machine({ "elsewhere/x": "" });
  me.env.HERMES_HOME = me.path("elsewhere");
  await me.clawdi("setup", "--yes");
  expect(parse(me.read("elsewhere/config.yaml")).mcp_servers.clawdi.env.HERMES_HOME).toBe(me.path("elsewhere"));
});

test("the MCP server imports its agent's sessions by itself", async () => {
  using me = machine(codexSession("c1", "Fix cron drift"));
  await using mcp = await me.stdio(["--sync", "codex"]);
  await eventually(async () => expect(await mcp.text("session_search", { query: "cron" })).toStartWith("Found 1"));
});
