import { prettyJson } from "#json/pretty";
import type { Driver, RunnerAgent, RunnerProblem, RunnerSetUp } from "../driver.ts";
import { pinned } from "../shared/detours.ts";
import { heldTo } from "../shared/limits.ts";
import { withSettings } from "../shared/settings.ts";
import { privateWake } from "../shared/wakes.ts";
import { PERSONA_FILES, promptFiles, WORKSPACE, WORKSPACE_PATHS } from "../shared/workspace.ts";
import { CHAT } from "./chat.ts";
import { configOf, GATEWAY_PORT } from "./config.ts";

const HOME = "/nullclaw-data";
const DATA = `${HOME}/.nullclaw`;
/** No setting raises this. A little past it a file is cut, and further past it is not read at all. */
const PROMPT_FILE_BYTES = 20_000;

const isDetour = pinned(
  /^(models|model_routes)\b/,
  /^agents\..*\b(model|provider|api_key)\b/,
  /^reliability\.(fallback_providers|api_keys)\b/,
  /^memory\.search\.(fallback_)?provider$/,
);

export const nullclaw: Driver = {
  type: "nullclaw",
  image: "ghcr.io/nullclaw/nullclaw:v2026.3.1",
  // Its own command listens on every address.
  imageSteps: ['CMD ["gateway"]'],
  user: { uid: 65_534, gid: 65_534 },
  readOnlyRoot: true,
  capabilities: [],
  paths: WORKSPACE_PATHS,
  skillLayout: "folder-with-manifest",
  postsReplies: true,
  scratch: ["/tmp"],
  state: [WORKSPACE, DATA],
  health: { command: ["curl", "-fsS", "--noproxy", "*", `http://127.0.0.1:${GATEWAY_PORT}/health`], startSeconds: 30 },
  problems: heldTo({ configOf, isDetour, chat: CHAT, fallbacks: Number.POSITIVE_INFINITY, others: lengthProblems }),
  setUp,
  wake: privateWake('exec nullclaw agent --session "$CLAW_WAKE_SESSION" --message "$(cat)"'),
  answerIn: (output) => output.replace(/^Sending to .*\nSession: .*\n/, ""),
};

function setUp(agent: RunnerAgent): RunnerSetUp {
  return {
    files: {
      ...promptFiles(agent, WORKSPACE_PATHS, PERSONA_FILES),
      [`${DATA}/config.json`]: prettyJson(withSettings(configOf(agent), agent.settings)),
    },
    environment: { HOME, NULLCLAW_WORKSPACE: WORKSPACE },
    secrets: {},
  };
}

function lengthProblems(agent: RunnerAgent): RunnerProblem[] {
  return Object.entries(promptFiles(agent, WORKSPACE_PATHS, PERSONA_FILES))
    .map(([path, text]) => ({ path, bytes: Buffer.byteLength(text) }))
    .filter(({ path, bytes }) => bytes > PROMPT_FILE_BYTES && path !== WORKSPACE_PATHS.infrastructureMap)
    .map(({ path, bytes }) => ({
      code: "contract-too-long",
      about: path === WORKSPACE_PATHS.contract ? "AGENT" : "persona",
      message: `${path} of "${agent.service}" comes to ${bytes} bytes, and NullClaw reads only ${PROMPT_FILE_BYTES}`,
      hint: "move part of it into a skill or a `reference` include",
    }));
}
