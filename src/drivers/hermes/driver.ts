import type { Wake } from "#contracts/wake";
import type { Driver, RunnerAgent, RunnerProblem, RunnerSetUp } from "../driver.ts";
import { chatsVariable } from "../shared/chat-support.ts";
import { pinned } from "../shared/detours.ts";
import { heldTo } from "../shared/limits.ts";
import { withSettings } from "../shared/settings.ts";
import { destinationOf, shellWake } from "../shared/wakes.ts";
import { webhookSecrets } from "../shared/webhooks.ts";
import { promptFiles, WORKSPACE_PATHS, yamlFile } from "../shared/workspace.ts";
import { CHAT, chatVariables } from "./chat.ts";
import { configOf, DOLLAR, HOME } from "./config.ts";
import { PROBE } from "./probe.ts";

const paths = { ...WORKSPACE_PATHS, skills: `${HOME}/skills`, memory: `${HOME}/memories` };

const isDetour = pinned(
  /^model(\.(provider|default|base_url|api_key|api_mode|aliases\..*))?$/,
  /^(providers|custom_providers|fallback_providers|fallback_model|model_aliases|moa)\b/,
  /^(auxiliary|delegation)\..*\b(provider|base_url|api_key)$/,
);

/** Not `hermes -z`, which approves every dangerous command. */
const TURN = 'hermes chat --quiet --query="$(cat)"';
const TURN_AND_POST = `answer=$(${TURN}) || { echo "$answer"; exit 1; }
case $answer in NO_REPLY | "[SILENT]") ;; *) printf %s "$answer" | hermes send --to="$CLAW_WAKE_TO" ;; esac`;

export const hermes: Driver = {
  type: "hermes",
  image: "docker.io/nousresearch/hermes-agent:v2026.7.1",
  // Its own entry point needs root, to start a supervisor and to seed the files that we mount.
  imageSteps: ['ENTRYPOINT ["hermes"]', 'CMD ["gateway", "run", "--no-supervise"]', `WORKDIR ${HOME}`],
  user: { uid: 10_000, gid: 10_000 },
  readOnlyRoot: true,
  needsInit: true,
  capabilities: [],
  paths,
  skillLayout: "folder",
  postsReplies: true,
  scratch: ["/tmp"],
  state: [HOME],
  health: { command: ["python3", "-I", "-c", PROBE], startSeconds: 120 },
  problems: heldTo({
    configOf,
    isDetour,
    chat: CHAT,
    contractKeys: /^agent\.environment_hint\b/,
    webhooks: Number.POSITIVE_INFINITY,
  }),
  setUp,
  wake,
};

function setUp(agent: RunnerAgent): RunnerSetUp {
  return {
    files: {
      ...promptFiles(agent, paths, []),
      [`${HOME}/config.yaml`]: yamlFile(withSettings(configOf(agent), agent.settings)),
      // Without these two Hermes would give itself an identity, and could be given variables that beat ours.
      [`${HOME}/SOUL.md`]: "You are an agent in a pod. Your identity and your contract are given further down.\n",
      [`${HOME}/.env`]: "",
      // Naming a profile here would give the agent a config of its own writing, from the next turn on.
      [`${HOME}/active_profile`]: "default\n",
      // It would copy its own skills among the agent's, and they would follow the agent to other runners.
      [`${HOME}/.no-bundled-skills`]: "",
    },
    environment: {
      HOME,
      HERMES_HOME: HOME,
      // The image keeps its file tools to HOME, which would shut them out of portable memory and shared volumes.
      HERMES_WRITE_SAFE_ROOT: "",
      // It would stand in for the contract, which is under this name in the config.
      HERMES_ENVIRONMENT_HINT: "",
      [DOLLAR]: "$",
      ...chatsVariable(agent),
      ...chatVariables(agent),
    },
    secrets: webhookSecrets(agent.webhooks),
  };
}

function wake(agent: RunnerAgent, to?: string): Wake | RunnerProblem {
  if (to === undefined) return shellWake(`exec ${TURN}`);
  const destination = destinationOf(to, agent);
  if ("code" in destination) return destination;
  return shellWake(TURN_AND_POST, { CLAW_WAKE_TO: `${destination.platform}:${destination.target}` });
}
