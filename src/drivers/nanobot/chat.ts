import { allowList, type Chat, soleSenders, takesDirectMessages } from "../shared/chat.ts";
import type { ChatSupport, Connection } from "../shared/chat-support.ts";

export const CHAT: ChatSupport = { discord, slack, telegram: withOneList };

function withOneList(chat: Chat): Connection {
  const senders = soleSenders(chat);
  const config = {
    enabled: true,
    token: chat.tokens.bot,
    allowFrom: allowList(senders),
    groupPolicy: chat.requireMention ? "mention" : "open",
    streaming: false,
  };
  return { config, effect: { members: senders, direct: senders, keptTo: "nothing" } };
}

/** A list of channels also shuts out direct messages, so there is none for an agent that takes those. */
function discord(chat: Chat): Connection {
  const { config, effect: common } = withOneList(chat);
  const effect = { ...common, bots: "as-people" } as const;
  if (takesDirectMessages(chat)) return { config, effect };
  if (chat.channelIds.length === 0) return { config, effect: { ...effect, keptTo: "channels" } };
  return {
    config: { ...config, allowChannels: chat.channelIds },
    effect: { ...effect, direct: [], keptTo: "channels" },
  };
}

function slack({ tokens, channelIds, requireMention, direct = [] }: Chat): Connection {
  const rooms =
    channelIds.length > 0
      ? { groupPolicy: "allowlist", groupAllowFrom: channelIds, groupRequireMention: requireMention }
      : { groupPolicy: requireMention ? "mention" : "open" };
  const dm =
    direct === "anyone" ? { policy: "open" } : { enabled: direct.length > 0, policy: "allowlist", allowFrom: direct };
  return {
    config: { enabled: true, botToken: tokens.bot, appToken: tokens.app, ...rooms, dm },
    effect: { members: "anyone", keptTo: "channels" },
  };
}
