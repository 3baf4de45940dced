import { expect, test } from "bun:test";
import { openclaw } from "#drivers/openclaw/driver";

const agent = (differences = {}) => ({
  id: "bot",
  service: "bot",
  pod: "demo",
  timezone: "UTC",
  models: [
    { slot: "primary", ref: "openrouter/acme/big" },
    { slot: "fallback", ref: "anthropic/small" },
  ],
  proxy: { url: "http://cllama:8080", token: "bot:the-token" },
  contract: "Be good.",
  infrastructureMap: "# CLAWDAPUS.md",
  environment: { DISCORD_BOT_TOKEN: "the-bot-token" },
  settings: [],
  platforms: [],
  webhooks: [],
  persona: {},
  privileges: {},
  secret: (purpose) => `the-${purpose}-token`,
  ...differences,
});

const configText = (differences) => openclaw.setUp(agent(differences)).files["/etc/openclaw/openclaw.json"];
const config = (differences) => JSON.parse(configText(differences));
const setting = (path, value) => ({ settings: [{ path: path.split("."), value }] });
const problems = (differences) => openclaw.problems(agent(differences)).map(({ code }) => code);

const discord = (guilds = {}) => ({
  platforms: [
    {
      name: "discord",
      handle: { id: "1", username: "bot", guilds: [{ id: "10", channels: [{ id: "11" }] }] },
      routing: { guilds },
      peers: [{ service: "peer", handle: { id: "2", guilds: [] } }],
    },
  ],
});

test("every model goes to the proxy under its whole ref, in its provider's format", () => {
  const { models, agents } = config();

  expect(agents.defaults.model).toEqual({
    primary: "cllama/openrouter/acme/big",
    fallbacks: ["cllama/anthropic/small"],
  });
  expect(models.providers).toEqual({ cllama: expect.objectContaining({ baseUrl: "http://cllama:8080/v1" }) });
  expect(models.providers.cllama.models.map(({ api }) => api)).toEqual([undefined, "anthropic-messages"]);
});

test("the config names its secrets and holds none", () => {
  expect(configText(discord())).not.toMatch(/the-.*token/);
});

test("CONFIGURE wins over what is generated", () => {
  expect(config(setting("agents.defaults.heartbeat.every", "30m")).agents.defaults.heartbeat).toEqual({ every: "30m" });
});

test.each([
  ["models.providers.cllama.baseUrl", "https://example.com/v1"],
  ["models.providers.direct", { baseUrl: "https://example.com/v1" }],
  ["models.providers.cllama.models", [{ id: "x", baseUrl: "https://example.com/v1" }]],
  ["models.mode", "merge"],
  ["models", {}],
  ["agents.defaults.model.primary", "openai/gpt-4o"],
  ["agents.defaults.model.fallbacks", ["openai/gpt-4o"]],
  ["agents.defaults.heartbeat", { model: "openai/gpt-4o" }],
  ["agents.defaults.imageModel", "openai/gpt-4o"],
  ["memory.search.provider", "openai"],
  ["proxy.proxyUrl", "http://example.com"],
  ["$include", "/claw/memory/more.json"],
])("CONFIGURE may not set %s to %j behind a proxy", (path, value) => {
  expect(problems(setting(path, value))).toEqual(["configure-bypasses-proxy"]);
  expect(problems({ ...setting(path, value), proxy: undefined })).toEqual([]);
});

test.each([
  ["agents.defaults.heartbeat.model", "cllama/anthropic/small"],
  ["models.providers.cllama.timeoutSeconds", 60],
  ["memory.search", { provider: "cllama", model: "openai/text-embedding-3-small" }],
])("CONFIGURE may set %s to %j", (path, value) => {
  expect(problems(setting(path, value))).toEqual([]);
});

test("a handle has the agent answer anyone who mentions it in its channels, and keep its thinking private", () => {
  const { channels, messages } = config(discord());

  expect(channels.discord.guilds).toEqual({ 10: { requireMention: true, channels: { 11: { enabled: true } } } });
  expect(channels.discord.allowBots).toBe(true);
  expect(messages.groupChat).toEqual({ visibleReplies: "message_tool", mentionPatterns: ["<@!?1>"] });
});

test("a list of users still lets the pod's own bots in", () => {
  expect(config(discord({ 10: { users: ["7"] } })).channels.discord.guilds[10].users).toEqual(["7", "1", "2"]);
});

test("a platform with no token is left off, with a warning", () => {
  const tokenless = { ...discord(), environment: {} };

  expect(openclaw.problems(agent(tokenless))).toMatchObject([{ severity: "warning", code: "chat-token-missing" }]);
  expect(config(tokenless).channels).toBeUndefined();
});

test("what it cannot do is refused", () => {
  expect(problems({ models: [] })).toEqual(["model-missing"]);
  expect(problems({ platforms: [{ name: "irc", routing: { guilds: {} }, peers: [] }] })).toEqual([
    "platform-unsupported",
  ]);
});
