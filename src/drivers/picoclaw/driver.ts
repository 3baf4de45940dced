import { prettyJson } from "#json/pretty";
import type { Driver, RunnerAgent, RunnerSetUp } from "../driver.ts";
import { pinned } from "../shared/detours.ts";
import { heldTo } from "../shared/limits.ts";
import { withSettings } from "../shared/settings.ts";
import { privateWake } from "../shared/wakes.ts";
import { promptFiles, WORKSPACE, WORKSPACE_PATHS } from "../shared/workspace.ts";
import { CHAT, configOf, GATEWAY_PORT } from "./config.ts";

const HOME = "/home/claw";
const DATA = `${HOME}/.picoclaw`;

/** Singular. It reads AGENTS.md only while there is no such file, and the agent could write one. */
const paths = { ...WORKSPACE_PATHS, contract: `${WORKSPACE}/AGENT.md` };

const isDetour = pinned(/^(model_list|providers|version)\b/, /^agents\..*\bprovider$/);

// The image has BusyBox, and no curl.
const probe = ["health", "ready"].map((path) => `wget -q -Y off -O /dev/null http://127.0.0.1:${GATEWAY_PORT}/${path}`);

export const picoclaw: Driver = {
  type: "picoclaw",
  image: "docker.io/sipeed/picoclaw:v0.2.9",
  user: { uid: 1000, gid: 1000 },
  readOnlyRoot: true,
  capabilities: [],
  paths,
  skillLayout: "folder",
  postsReplies: true,
  scratch: ["/tmp", DATA],
  state: [WORKSPACE],
  health: { command: ["sh", "-c", probe.join(" && ")], startSeconds: 30 },
  problems: heldTo({ configOf, isDetour, chat: CHAT, contractKeys: /^agents\.defaults\.workspace$/ }),
  setUp,
  wake: privateWake('exec picoclaw agent --session="cli:$CLAW_WAKE_SESSION" --message="$(cat)"'),
  // After a banner and its log.
  answerIn: (output) => /^🦞 (.*)/ms.exec(output)?.[1] ?? output,
};

function setUp(agent: RunnerAgent): RunnerSetUp {
  // Front matter at the very start would be read as settings, and left out of the prompt.
  const contract = agent.contract.startsWith("---") ? `# Contract\n\n${agent.contract}` : agent.contract;
  return {
    files: {
      ...promptFiles({ ...agent, contract }, paths, ["SOUL.md", "USER.md"]),
      [`${DATA}/config.json`]: prettyJson(withSettings(configOf(agent), agent.settings)),
    },
    environment: { HOME },
    secrets: {},
  };
}
