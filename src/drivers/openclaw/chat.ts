import { CREDENTIALS } from "#contracts/chat";
import type { JsonObject } from "#json/values";
import type { RunnerAgent, RunnerProblem } from "../driver.ts";
import { allowList, type Chat, chatsOf, type GroupRules, takesDirectMessages } from "../shared/chat.ts";
import { type ChatSupport, type Connection, chatConfigs } from "../shared/chat-support.ts";

export const CHAT: ChatSupport = { discord, slack, telegram };

/** The `channels` and `messages` of openclaw.json. */
export function chatConfig(agent: RunnerAgent): JsonObject {
  const chats = chatsOf(agent);
  if (chats.length === 0) return {};
  return {
    channels: chatConfigs(agent, CHAT),
    // By default the final text of every turn is posted, which would make the agent's thinking public.
    messages: { groupChat: { visibleReplies: "message_tool", mentionPatterns: chats.flatMap(mentionPatterns) } },
  };
}

/** OpenClaw answers only in the groups that it is given. An agent that takes direct messages may want no other. */
export function guildProblems(agent: RunnerAgent): RunnerProblem[] {
  return chatsOf(agent)
    .filter((chat) => chat.groups.length === 0 && !takesDirectMessages(chat) && (chat.name !== "slack" || chat.direct))
    .map(({ name }) => ({
      severity: "warning",
      code: "no-guilds",
      about: "handles",
      message: `"${agent.service}" will answer in no ${name} channel, since its handle lists no guild`,
      hint: `add \`guilds: [{id: ...}]\` to \`handles.${name}\`, or a \`dm\` rule to \`channel://${name}\``,
    }));
}

function discord(chat: Chat): Connection {
  const guilds = chat.groups.map((group) => {
    const channels = Object.fromEntries(group.channelIds.map((id) => [id, { enabled: true }]));
    return [group.id, { ...audienceOf(group), ...(group.channelIds.length > 0 && { channels }) }];
  });
  const token = variable(CREDENTIALS.discord.bot);
  return connection(chat, { token, allowBots: allowBots(chat), guilds: Object.fromEntries(guilds) });
}

function slack(chat: Chat): Connection {
  const { bot, app } = CREDENTIALS.slack;
  // A Slack token is good for one workspace, which therefore need not be named.
  const groups = chat.groups.length > 0 || chat.direct ? chat.groups : [{ ...chat, id: "" }];
  const channels = groups.flatMap((group) =>
    (group.channelIds.length > 0 ? group.channelIds : ["*"]).map((id) => [id, { enabled: true, ...audienceOf(group) }]),
  );
  const { config, effect } = connection(chat, {
    botToken: variable(bot),
    appToken: variable(app),
    allowBots: allowBots(chat),
    requireMention: true,
    channels: Object.fromEntries(channels),
  });
  // It hears a bot only if the channel's `users` lists it, or someone who may write to it directly is in the channel.
  const hearsPeers = [chat.members, chat.direct].some((senders) => Array.isArray(senders) && senders.length > 0);
  return { config, effect: hearsPeers ? effect : { ...effect, bots: "none" } };
}

function telegram(chat: Chat): Connection {
  const groups = chat.groups.map(({ id, requireMention, members }) => [
    id,
    { requireMention, allowFrom: allowList(members) },
  ]);
  return connection(chat, { botToken: variable(CREDENTIALS.telegram.bot), groups: Object.fromEntries(groups) });
}

function connection(chat: Chat, own: JsonObject): Connection {
  const common = { enabled: true, groupPolicy: "allowlist", configWrites: false, streaming: { mode: "off" } };
  return { config: { ...common, ...directMessages(chat), ...own }, effect: { perGroup: true } };
}

function directMessages({ direct = [], pairs }: Chat): JsonObject {
  if (direct === "anyone") return { dmPolicy: "open", allowFrom: ["*"] };
  if (pairs) return { dmPolicy: "pairing", allowFrom: direct };
  return direct.length > 0 ? { dmPolicy: "allowlist", allowFrom: direct } : { dmPolicy: "disabled" };
}

/** Where people need not mention it, bots still must, or two agents would answer each other without end. */
function allowBots({ groups }: Chat): true | "mentions" {
  return groups.every(({ requireMention }) => requireMention) || "mentions";
}

function audienceOf({ requireMention, members }: GroupRules): JsonObject {
  return { requireMention, ...(members !== "anyone" && { users: allowList(members) }) };
}

/** Discord mentions by id. A name there would also wake the agent each time a peer spoke of it. */
function mentionPatterns({ name, handle }: Chat): string[] {
  if (name === "discord") return handle ? [`<@!?${escaped(handle.id)}>`] : [];
  return handle?.username ? [`\\b@?${escaped(handle.username)}\\b`] : [];
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

function variable(name = ""): string {
  return `\${${name}}`;
}
