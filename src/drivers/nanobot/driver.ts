import { prettyJson } from "#json/pretty";
import type { Driver, RunnerAgent, RunnerSetUp } from "../driver.ts";
import { pinned } from "../shared/detours.ts";
import { heldTo } from "../shared/limits.ts";
import { withSettings } from "../shared/settings.ts";
import { privateWake } from "../shared/wakes.ts";
import { promptFiles, WORKSPACE, WORKSPACE_PATHS } from "../shared/workspace.ts";
import { CHAT } from "./chat.ts";
import { configOf, GATEWAY_PORT } from "./config.ts";

const HOME = "/home/nanobot";
const DATA = `${HOME}/.nanobot`;

/** NanoBot would install its chat libraries at start, which a read-only root does not allow. */
const PACKAGES = [
  "nanobot-ai==0.3.0",
  "discord.py>=2.5.2,<3",
  "slack-sdk>=3.39,<4",
  "slackify-markdown>=0.2,<1",
  "aiohttp>=3.9,<4",
  "python-telegram-bot[socks,webhooks]>=22.6,<23",
  "python-socks[asyncio]>=2.8,<3",
];

// It reads both camelCase and snake_case.
const isDetour = pinned(
  /^(providers|model_?presets)\b/i,
  /^agents\.defaults\.(provider|model_?preset|fallback_?models)\b/i,
);

const probe = `from http.client import HTTPConnection
gateway = HTTPConnection("127.0.0.1", ${GATEWAY_PORT})
gateway.request("GET", "/health")
assert gateway.getresponse().status == 200`;

/** It exits with 0 when its model call fails, and prints the error as if it were the answer. Only its log tells. */
const TURN = `exec 3>&1
log=$(nanobot agent --logs --no-markdown --session="cli:$CLAW_WAKE_SESSION" --message="$(cat)" 2>&1 >&3) ||
  { printf '%s\\n' "$log" >&2; exit 1; }
! printf '%s\\n' "$log" | grep '^[0-9: -]* | ERROR | - | LLM returned error' >&2`;

export const nanobot: Driver = {
  type: "nanobot",
  image: "docker.io/library/python:3.12-slim-bookworm",
  imageSteps: [
    `RUN ${JSON.stringify(["pip", "install", "--no-cache-dir", ...PACKAGES])}`,
    "RUN useradd --create-home --uid 1000 nanobot",
    'CMD ["nanobot", "gateway"]',
  ],
  user: { uid: 1000, gid: 1000 },
  readOnlyRoot: true,
  needsInit: true,
  capabilities: [],
  paths: WORKSPACE_PATHS,
  skillLayout: "folder",
  postsReplies: true,
  scratch: ["/tmp"],
  state: [WORKSPACE, DATA],
  health: { command: ["python3", "-I", "-c", probe], startSeconds: 90 },
  problems: heldTo({ configOf, isDetour, chat: CHAT, contractKeys: /^agents\.defaults\.workspace$/ }),
  setUp,
  wake: privateWake(TURN),
  answerIn: (output) => output.replace(/^\s*🐈 nanobot\n/u, ""),
};

function setUp(agent: RunnerAgent): RunnerSetUp {
  return {
    files: {
      ...promptFiles(agent, WORKSPACE_PATHS, ["SOUL.md", "USER.md"]),
      [`${DATA}/config.json`]: prettyJson(withSettings(configOf(agent), agent.settings)),
    },
    environment: { HOME },
    secrets: {},
  };
}
