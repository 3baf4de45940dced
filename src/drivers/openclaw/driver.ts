import type { Driver, RunnerAgent, RunnerProblem, RunnerSetUp } from "../driver.ts";
import { chatProblems } from "./chat.ts";
import { configOf, fullContract, GATEWAY_PORT, WORKSPACE } from "./config.ts";
import { detourProblems } from "./detours.ts";
import { answerIn, wake } from "./wake.ts";

/** In no image, so it can be made writable for whichever user `PRIVILEGE runtime` names. */
const HOME = "/home/claw";
const CONFIG_PATH = "/etc/openclaw/openclaw.json";
/** The files of a persona that OpenClaw puts in its prompt, if they are in the workspace itself. */
const PROMPT_FILES = ["SOUL.md", "IDENTITY.md", "USER.md"];

const paths = {
  contract: `${WORKSPACE}/AGENTS.md`,
  infrastructureMap: `${WORKSPACE}/CLAWDAPUS.md`,
  skills: `${WORKSPACE}/skills`,
  persona: `${WORKSPACE}/persona`,
};

// `openclaw health` takes two seconds of CPU, and the image need not have curl.
const probe = `fetch("http://127.0.0.1:${GATEWAY_PORT}/readyz").then(({ ok }) => process.exit(ok ? 0 : 1))`;

export const openclaw: Driver = {
  type: "openclaw",
  image: "ghcr.io/openclaw/openclaw:2026.9.6",
  user: { uid: 1000, gid: 1000 },
  readOnlyRoot: true,
  capabilities: [],
  paths,
  skillLayout: "folder",
  scratch: ["/tmp", HOME],
  health: { command: ["node", "--eval", probe], startSeconds: 180 },
  problems: (agent) => [
    ...modelProblems(agent),
    ...detourProblems(agent),
    ...chatProblems(agent),
    ...webhookProblems(agent),
  ],
  setUp,
  wake,
  answerIn,
};

function setUp(agent: RunnerAgent): RunnerSetUp {
  return {
    files: {
      [paths.contract]: fullContract(agent),
      [paths.infrastructureMap]: agent.infrastructureMap,
      [CONFIG_PATH]: `${JSON.stringify(configOf(agent), null, 2)}\n`,
      ...personaPrompts(agent),
    },
    environment: {
      HOME,
      OPENCLAW_STATE_DIR: `${HOME}/.openclaw`,
      OPENCLAW_CONFIG_PATH: CONFIG_PATH,
      OPENCLAW_CONFIG_READONLY: "1",
      OPENCLAW_OFFLINE: "1",
    },
    secrets: {
      OPENCLAW_GATEWAY_TOKEN: agent.environment.OPENCLAW_GATEWAY_TOKEN || agent.secret("gateway"),
      ...(agent.proxy && { CLLAMA_TOKEN: agent.proxy.token }),
    },
  };
}

function personaPrompts({ persona }: RunnerAgent): Record<string, string> {
  const present = PROMPT_FILES.filter((name) => name in persona);
  return Object.fromEntries(present.map((name) => [`${WORKSPACE}/${name}`, new TextDecoder().decode(persona[name])]));
}

function modelProblems({ service, models }: RunnerAgent): RunnerProblem[] {
  if (models.some(({ slot }) => slot === "primary")) return [];
  return [
    {
      code: "model-missing",
      about: "models",
      message: `"${service}" has no primary model`,
      hint: "add `MODEL primary <provider/model>` to its Clawfile, or `models: {primary: ...}` to its x-claw block",
    },
  ];
}

function webhookProblems({ webhooks }: RunnerAgent): RunnerProblem[] {
  return webhooks.map(({ name }) => ({
    code: "surface-unsupported",
    about: "surfaces",
    message: `the openclaw driver cannot serve webhook://${name} yet`,
    hint: "remove the surface",
  }));
}
