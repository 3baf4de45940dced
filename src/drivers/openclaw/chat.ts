import type { ChannelRouting } from "#contracts/chat";
import type { JsonObject } from "#contracts/json";
import type { ChatPlatform, RunnerAgent, RunnerProblem } from "../driver.ts";

interface PlatformSupport {
  /** The variable that holds each of its credentials, by config key. */
  credentials: Record<string, string>;
  /** Where the agent listens, and to whom. */
  rooms(platform: ChatPlatform): JsonObject;
}

const PLATFORMS = new Map<string, PlatformSupport>([
  ["discord", { credentials: { token: "DISCORD_BOT_TOKEN" }, rooms: discordRooms }],
  ["slack", { credentials: { botToken: "SLACK_BOT_TOKEN", appToken: "SLACK_APP_TOKEN" }, rooms: slackRooms }],
  ["telegram", { credentials: { botToken: "TELEGRAM_BOT_TOKEN" }, rooms: telegramRooms }],
]);

/** The `channels` and `messages` of openclaw.json. */
export function chatConfig(agent: RunnerAgent): JsonObject {
  const platforms = connectedPlatforms(agent);
  if (platforms.length === 0) return {};
  return {
    channels: Object.fromEntries(platforms.map((platform) => [platform.name, channelConfig(platform)])),
    // By default the final text of every turn is posted, which would make the agent's thinking public.
    messages: { groupChat: { visibleReplies: "message_tool", mentionPatterns: platforms.flatMap(mentionPatterns) } },
  };
}

export function chatProblems(agent: RunnerAgent): RunnerProblem[] {
  return agent.platforms.flatMap(({ name }): RunnerProblem[] => {
    if (!PLATFORMS.has(name)) {
      const message = `the openclaw driver does not know "${name}"`;
      const hint = `use one of: ${[...PLATFORMS.keys()].join(", ")}`;
      return [{ code: "platform-unsupported", about: "handles", message, hint }];
    }
    const missing = missingCredentials(name, agent).join(" and ");
    if (!missing) return [];
    // Only a warning: a handle also tells the rest of the pod who an agent is.
    const message = `"${agent.service}" will not connect to ${name}: it has no ${missing}`;
    const hint = `set ${missing} in the service's environment`;
    return [{ severity: "warning", code: "chat-token-missing", about: "handles", message, hint }];
  });
}

/** The platforms that the agent has the credentials for. */
export function connectedPlatforms(agent: RunnerAgent): ChatPlatform[] {
  return agent.platforms.filter(({ name }) => missingCredentials(name, agent).length === 0);
}

function missingCredentials(platform: string, { environment }: RunnerAgent): string[] {
  return Object.values(PLATFORMS.get(platform)?.credentials ?? {}).filter((variable) => !environment[variable]);
}

function channelConfig(platform: ChatPlatform): JsonObject {
  const support = PLATFORMS.get(platform.name);
  const credentials = Object.entries(support?.credentials ?? {}).map(([key, variable]) => [key, `\${${variable}}`]);
  return {
    enabled: true,
    ...Object.fromEntries(credentials),
    groupPolicy: "allowlist",
    configWrites: false,
    streaming: { mode: "off" },
    ...directMessages(platform.routing),
    ...support?.rooms(platform),
  };
}

function directMessages({ dm }: ChannelRouting): JsonObject {
  if (!dm) return {};
  if (dm.enabled === false) return { dmPolicy: "disabled" };
  const dmPolicy = dm.policy ?? (dm.allowFrom.length > 0 ? "allowlist" : "pairing");
  return { dmPolicy, allowFrom: dmPolicy === "open" ? ["*"] : dm.allowFrom };
}

function discordRooms(platform: ChatPlatform): JsonObject {
  const guilds = groupsOf(platform).map(({ id, channelIds, ...audience }) => {
    const channels = Object.fromEntries(channelIds.map((channel) => [channel, { enabled: true }]));
    return [id, { ...audience, ...(channelIds.length > 0 && { channels }) }];
  });
  return { allowBots: true, guilds: Object.fromEntries(guilds) };
}

function slackRooms(platform: ChatPlatform): JsonObject {
  const channels = groupsOf(platform).flatMap(({ channelIds, requireMention, users }) =>
    channelIds.map((channel) => [channel, { enabled: true, requireMention, users }]),
  );
  return { allowBots: true, requireMention: true, channels: Object.fromEntries(channels) };
}

function telegramRooms(platform: ChatPlatform): JsonObject {
  const groups = groupsOf(platform).map(({ id, requireMention, users }) => [
    id,
    { requireMention, allowFrom: users ?? ["*"] },
  ]);
  return { groups: Object.fromEntries(groups) };
}

/** A guild, workspace or group. */
interface Group {
  id: string;
  channelIds: string[];
  requireMention: boolean;
  /** A list shuts out everyone who is not on it, people included, so there is one only where the pod asks. */
  users?: string[];
}

function groupsOf({ handle, routing, peers }: ChatPlatform): Group[] {
  const declared = new Map(handle?.guilds.map((guild) => [guild.id, guild]));
  const bots = [handle ?? [], peers.map((peer) => peer.handle)].flat().map(({ id }) => id);
  return [...new Set([...declared.keys(), ...Object.keys(routing.guilds)])].map((id) => {
    const { policy, requireMention = true, users = [] } = routing.guilds[id] ?? {};
    const isRestricted = policy === "allowlist" || (users.length > 0 && policy !== "open");
    return {
      id,
      channelIds: declared.get(id)?.channels.map((channel) => channel.id) ?? [],
      requireMention,
      ...(isRestricted && { users: [...new Set([...users, ...bots])] }),
    };
  });
}

/** Discord mentions by id. A name there would also wake the agent each time a peer spoke of it. */
function mentionPatterns({ name, handle }: ChatPlatform): string[] {
  if (name === "discord") return handle ? [`<@!?${escaped(handle.id)}>`] : [];
  return handle?.username ? [`\\b@?${escaped(handle.username)}\\b`] : [];
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
