import type { RunnerAgent } from "../driver.ts";
import { allowList, type Chat, type Senders, soleSenders } from "../shared/chat.ts";
import { type ChatSupport, type Connection, chatConfigs } from "../shared/chat-support.ts";

type Variables = Record<string, string>;

/** Hermes takes its chat rules from variables. */
export const CHAT: ChatSupport<Variables> = {
  discord: (chat, agent) =>
    withOneList(chat, agent, {
      DISCORD_THREAD_REQUIRE_MENTION: String(chat.requireMention),
      // A reply would ping the bot that it answers, which would answer in turn.
      DISCORD_ALLOW_MENTION_REPLIED_USER: "false",
      // Some runners take a reply to their message for a mention, ping or no ping.
      DISCORD_REPLY_TO_MODE: "off",
      DISCORD_AUTO_THREAD: "false",
      DISCORD_REACTIONS: "false",
      DISCORD_COMMAND_SYNC_POLICY: "off",
    }),
  slack: (chat, agent) =>
    withOneList(chat, agent, { SLACK_STRICT_MENTION: String(chat.requireMention), SLACK_REACTIONS: "false" }),
  telegram,
};

/** The operator may know these variables too. Theirs stand, and a list of users of theirs is never opened to all. */
export function chatVariables(agent: RunnerAgent): Variables {
  const { environment } = agent;
  const variables = Object.values(chatConfigs(agent, CHAT)).flatMap((config) => Object.entries(config));
  const isOverruled = (name: string): boolean =>
    Boolean(environment[name]) || (name.endsWith("_ALLOW_ALL_USERS") && hasOwnList(name.replace(/_.*/, ""), agent));
  return Object.fromEntries(variables.filter(([name]) => !isOverruled(name)));
}

function hasOwnList(platform: string, { environment }: RunnerAgent): boolean {
  return Boolean(environment.GATEWAY_ALLOWED_USERS || environment[`${platform.toUpperCase()}_ALLOWED_USERS`]);
}

function withOneList(chat: Chat, agent: RunnerAgent, own: Variables): Connection<Variables> {
  const senders = soleSenders(chat);
  const common = prefixed(chat, { ALLOWED_CHANNELS: chat.channelIds.join(), ...usersOf(senders) });
  return {
    config: { ...common, ...own },
    effect: {
      members: senders,
      direct: senders,
      bots: "all",
      keptTo: "channels",
      hasOwnList: hasOwnList(chat.name, agent),
    },
  };
}

function telegram(chat: Chat): Connection<Variables> {
  const { members, direct = [], groups } = chat;
  const chats = groups.map(({ id }) => id).join();
  const inGroups: Variables =
    members === "anyone" ? { GROUP_ALLOWED_CHATS: chats } : { GROUP_ALLOWED_USERS: allowList(members).join() };
  const config = prefixed(chat, { ALLOWED_CHATS: chats, ...inGroups, ...usersOf(direct) });
  // Whoever may write to it directly is also answered in groups.
  const both = members === "anyone" || direct === "anyone" ? "anyone" : [...new Set([...members, ...direct])];
  return { config, effect: { members: both, bots: "all" } };
}

function usersOf(senders: Senders): Variables {
  return senders === "anyone" ? { ALLOW_ALL_USERS: "true" } : { ALLOWED_USERS: allowList(senders).join() };
}

/** `own`, and what every platform has, under the platform's prefix. */
function prefixed({ name, requireMention, channelIds, groups }: Chat, own: Variables): Variables {
  const variables = {
    REQUIRE_MENTION: String(requireMention),
    ALLOW_BOTS: "mentions",
    // With none, it opens each new conversation by asking for one.
    HOME_CHANNEL: channelIds[0] ?? groups[0]?.id ?? "0",
    ...own,
  };
  return Object.fromEntries(Object.entries(variables).map(([key, value]) => [`${name.toUpperCase()}_${key}`, value]));
}
