// Real agent programs, run on the host against loopback. `start` returns `say(text)`, which takes one turn of one
// conversation and returns the run: `{status, stdout, stderr}`. `readCall` is a call of the runner's own file tool.
import { join } from "node:path";
import { run } from "../binaries.ts";
import { installed, recentNode } from "../programs.ts";

export const LOOPBACK_ONLY = { NODE_OPTIONS: `--require ${join(import.meta.dir, "loopback-only.cjs")}` };

const openclaw = (api, model) => ({
  name: `OpenClaw (${api})`,
  readCall: (path) => ({ name: "read", args: { path } }),
  async start({ home, url, token }) {
    const node = await recentNode();
    const program = join(await installed("openclaw", { node }), "node_modules/openclaw/openclaw.mjs");
    const provider = { baseUrl: `${url}/v1`, api, apiKey: token, models: [{ id: model, name: "primary" }] };
    home.write("openclaw.json", {
      gateway: { mode: "local", bind: "loopback" },
      update: { checkOnStart: false },
      models: { mode: "replace", catalogRefresh: { enabled: false }, providers: { cllama: provider } },
      agents: {
        defaults: {
          workspace: home.path("work"),
          skipBootstrap: true,
          heartbeat: { every: "0m" },
          model: { primary: `cllama/${model}` },
        },
      },
      memory: { search: { provider: "none" } },
      skills: { workshop: { autonomous: { mode: "off" } } },
      plugins: { allow: ["memory-core"], entries: { "memory-core": { config: { dreaming: { enabled: false } } } } },
    });
    const env = {
      ...LOOPBACK_ONLY,
      HOME: home.root,
      OPENCLAW_CONFIG_PATH: home.path("openclaw.json"),
      OPENCLAW_STATE_DIR: home.path("state"),
      OPENCLAW_CONFIG_READONLY: "1",
      OPENCLAW_OFFLINE: "1",
    };
    const command = [node, program, "agent", "--local", "--agent", "main", "--session-id", "test", "--json"];
    return (text) => run([...command, "-m", text], { cwd: home.root, env });
  },
});

const claudeAgentSdk = {
  name: "Claude Agent SDK",
  readCall: (file_path) => ({ name: "Read", args: { file_path } }),
  async start({ home, url, token }) {
    const folder = await installed("@anthropic-ai/claude-agent-sdk");
    const sdk = Bun.resolveSync("@anthropic-ai/claude-agent-sdk", folder);
    const env = {
      HOME: home.root,
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_AUTH_TOKEN: token,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    };
    const command = [await recentNode(), join(import.meta.dir, "claude-turn.mjs"), sdk];
    return (text) => run([...command, text], { cwd: home.path("work"), env });
  },
};

export const REAL_RUNNERS = [
  openclaw("openai-completions", "openai/gpt-4o"),
  openclaw("anthropic-messages", "anthropic/claude-sonnet-4-5"),
  claudeAgentSdk,
];
