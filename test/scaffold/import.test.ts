import { expect, test } from "bun:test";
import { project } from "./support.ts";

const SECRETS = ["or-key-that-must-stay", "discord-token-that-must-stay", "sk-ant-0123456789abcdefghij"];

const OPENCLAW = {
  "old/openclaw.json": `// JSON5, as OpenClaw allows
{
  env: { OPENROUTER_API_KEY: "${SECRETS[0]}" },
  agents: { defaults: { model: { primary: "openrouter/anthropic/claude-sonnet-4", fallbacks: ['openai/gpt-4o', 'openai/gpt-4o-mini'] } } },
  models: { providers: { openai: { baseUrl: "https://me:${SECRETS[0]}@gateway.example/v1" } } },
  browser: { enabled: true },
  channels: {
    discord: {
      token: "${SECRETS[1]}",
      dmPolicy: "allowlist",
      allowFrom: ["111111111111111111"],
      guilds: {
        "999999999999999999": { channels: { "888888888888888888": { allow: false } } },
        "222222222222222222": {
          users: ["111111111111111111"],
          channels: { "333333333333333333": { enabled: true }, "444444444444444444": { enabled: false } },
        },
      },
    },
    telegram: { botToken: "\${TELEGRAM_BOT_TOKEN}", groups: { "-100123": { requireMention: false } } },
    slack: { enabled: false },
  },
}`,
  "old/workspace/AGENTS.md": `Be brief. Post with ${SECRETS[1]}, and ask ${SECRETS[2]}.\n`,
  "old/workspace/SOUL.md": "Dry wit.\n",
};

const HERMES = {
  "old/config.yaml": `model: {provider: anthropic, default: anthropic/claude-sonnet-4-5}
fallback_providers:
  - {provider: openrouter, model: openai/gpt-4o, api_key: ${SECRETS[0]}}
discord:
  allowed_channels: [333333333333333333]
terminal: {backend: docker}
`,
  "old/.env": `ANTHROPIC_API_KEY=${SECRETS[2]}
export DISCORD_BOT_TOKEN="${SECRETS[1]}"
DISCORD_ALLOWED_USERS=111111111111111111, 555555555555555555
`,
  "old/SOUL.md": `Dry wit. ${SECRETS[1]}\n`,
};

const importInto = (here, ...flags) => here.claw("init", "--yes", "--from", "old", ...flags);

test("an OpenClaw setup keeps its models, its contract and who may talk to it", async () => {
  using here = project(OPENCLAW);
  const { stderr } = await importInto(here);

  const clawfile = here.read("agents/assistant/Clawfile");
  expect(clawfile).toContain("MODEL primary openrouter/anthropic/claude-sonnet-4\nMODEL fallback openai/gpt-4o\n");
  expect(here.read("agents/assistant/AGENTS.md")).toStartWith("Be brief.");
  expect(here.read("agents/assistant/persona/SOUL.md")).toBe("Dry wit.\n");
  expect(here.pod()["x-claw"]["cllama-defaults"].env).toHaveProperty("OPENAI_BASE_URL");

  const { handles, surfaces } = here.pod().services.assistant["x-claw"];
  const users = ["111111111111111111"];
  expect(Object.keys(handles)).toEqual(["discord", "telegram"]);
  expect(handles.discord.guilds).toEqual([{ id: "222222222222222222", channels: ["333333333333333333"] }]);
  expect(surfaces).toEqual([
    {
      "channel://discord": {
        dm: { policy: "allowlist", allow_from: users },
        guilds: { "222222222222222222": { require_mention: true, users } },
      },
    },
    { "channel://telegram": { guilds: { "-100123": { require_mention: false } } } },
  ]);
  expect(stderr).toContain("on telegram, there are channels in which anyone may address it");
  expect(stderr).toContain("not imported: browser\n");
  expect(await here.errors()).toEqual([]);
});

test("a Hermes setup keeps its models, its allowlist and every digit of an id", async () => {
  using here = project(HERMES);
  const { stderr } = await importInto(here);

  const clawfile = here.read("agents/assistant/Clawfile");
  expect(clawfile).toContain("CLAW_TYPE hermes");
  expect(clawfile).toContain("MODEL primary anthropic/claude-sonnet-4-5\nMODEL fallback openrouter/openai/gpt-4o\n");
  const { handles, surfaces } = here.pod().services.assistant["x-claw"];
  expect(handles.discord.guilds).toEqual([{ id: "${DISCORD_GUILD_ID}", channels: ["333333333333333333"] }]);
  expect(surfaces[0]["channel://discord"].dm.allow_from).toEqual(["111111111111111111", "555555555555555555"]);
  expect(stderr).toContain("not imported: terminal\n");
  expect(await here.errors()).toEqual([]);
});

test.each([
  ["OpenClaw", OPENCLAW],
  ["Hermes", HERMES],
])("no secret of %s reaches a file or the screen", async (_, files) => {
  using here = project(files);
  const result = await importInto(here, "new");
  expect(result.stderr).toContain("a secret was taken out of");
  for (const secret of SECRETS) expect(JSON.stringify([result, here.contents("new")])).not.toContain(secret);
});

test("a Hermes model that names no provider goes to the one whose key there is", async () => {
  using here = project({ ...HERMES, "old/config.yaml": "model: anthropic/claude-opus-4" });
  expect((await importInto(here)).stderr).toContain("there is no AGENTS.md");
  expect(here.read("agents/assistant/Clawfile")).toContain("MODEL primary anthropic/claude-opus-4\n");
});

test("a flag overrides the import", async () => {
  using here = project(OPENCLAW);
  await importInto(here, "--model", "xai/grok-3", "--platform", "telegram", "--type", "generic");
  expect(here.read("agents/assistant/Clawfile").match(/^(CLAW_TYPE|MODEL|HANDLE) .*/gm)).toEqual([
    "CLAW_TYPE generic",
    "MODEL primary xai/grok-3",
    "HANDLE telegram",
  ]);
});

test("--source chooses between two configs in one folder", async () => {
  using here = project({ ...OPENCLAW, ...HERMES });
  expect((await importInto(here)).stderr).toContain("more than one");
  await importInto(here, "--source", "hermes");
  expect(here.read("agents/assistant/Clawfile")).toContain("CLAW_TYPE hermes");
});

test.each([
  ["there is no config", { "old/notes.txt": "" }, "none of openclaw.json"],
  ["the JSON is cut short", { "old/openclaw.json": `{token: "${SECRETS[0]}", ` }, "cannot read old/openclaw.json"],
  ["the YAML is broken", { "old/config.yaml": `api_key: ${SECRETS[0]}: x` }, "line 1"],
  ["it is empty", { "old/config.yaml": "" }, "holds no settings"],
  ["the proxy lacks its provider", { "old/openclaw.json": "{agents: {defaults: {model: 'acme/big'}}}" }, "--model"],
  [
    "an id has lost digits",
    { "old/openclaw.json": "{channels: {discord: {allowFrom: [111111111111111111]}}}" },
    "channels.discord.allowFrom.0",
  ],
])("nothing is imported when %s", async (_, files, message) => {
  using here = project(files);
  const before = here.contents();
  const { status, stderr } = await importInto(here);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain(SECRETS[0]);
  expect(status).toBe(1);
  expect(here.contents()).toEqual(before);
});
