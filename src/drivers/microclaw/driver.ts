import type { Driver, RunnerAgent, RunnerSetUp } from "../driver.ts";
import { pinned } from "../shared/detours.ts";
import { heldTo } from "../shared/limits.ts";
import { withSettings } from "../shared/settings.ts";
import { privateWake } from "../shared/wakes.ts";
import { promptFiles, yamlFile } from "../shared/workspace.ts";
import { CHAT } from "./chat.ts";
import { configOf, HOME, paths, WEB_PORT } from "./config.ts";

const CONFIG_PATH = "/etc/microclaw/microclaw.config.yaml";

const isDetour = pinned(
  /^(llm_provider|llm_providers|llm_base_url|provider_presets|api_keys?|openai_base_url|openai_api_key)\b/,
  /^embedding_(provider|base_url|api_key)$/,
  /^channels\..*\b(llm_provider|provider_preset)$/,
);

// The image has bash, and no HTTP client.
const probe = `exec 3<>/dev/tcp/127.0.0.1/${WEB_PORT} && printf 'GET /health HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q '"ok":true' <&3`;

export const microclaw: Driver = {
  type: "microclaw",
  image: "ghcr.io/microclaw/microclaw:0.5.0",
  user: { uid: 10_001, gid: 10_001 },
  readOnlyRoot: true,
  capabilities: [],
  paths,
  skillLayout: "folder",
  postsReplies: true,
  scratch: ["/tmp"],
  state: [HOME],
  health: { command: ["bash", "-c", probe], startSeconds: 60 },
  problems: heldTo({ configOf, isDetour, chat: CHAT, contractKeys: /^context_dir$/, fallbacks: 1 }),
  setUp,
  wake: privateWake('exec microclaw run --session="$CLAW_WAKE_SESSION" --prompt="$(cat)"'),
};

function setUp(agent: RunnerAgent): RunnerSetUp {
  return {
    files: {
      ...promptFiles(agent, paths, []),
      [CONFIG_PATH]: yamlFile(withSettings(configOf(agent), agent.settings)),
    },
    environment: { HOME, MICROCLAW_CONFIG: CONFIG_PATH },
    secrets: {},
  };
}
