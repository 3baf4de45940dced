import { allowList, type Chat, takesDirectMessages } from "../shared/chat.ts";
import type { ChatSupport, Connection } from "../shared/chat-support.ts";

/** It can be kept to channels, but in a channel it answers anyone. */
export const CHAT: ChatSupport = { discord, slack, telegram };

function discord(chat: Chat): Connection {
  const channels = channelsOf(chat);
  return {
    config: {
      enabled: true,
      bot_token: chat.tokens.bot,
      allowed_channels: integers(channels),
      no_mention: !chat.requireMention,
    },
    effect: effectOf(chat),
  };
}

function slack(chat: Chat): Connection {
  const channels = channelsOf(chat);
  return {
    config: { enabled: true, bot_token: chat.tokens.bot, app_token: chat.tokens.app, allowed_channels: channels },
    effect: { ...effectOf(chat), requireMention: true },
  };
}

function telegram({ tokens, handle, groups, direct = [] }: Chat): Connection {
  const config = {
    enabled: true,
    bot_token: tokens.bot,
    bot_username: handle?.username,
    allowed_groups: integers(groups.map(({ id }) => id)),
    allowed_user_ids: direct === "anyone" ? [] : integers(allowList(direct)),
  };
  return { config, effect: { members: "anyone", requireMention: true } };
}

function effectOf(chat: Chat): Connection["effect"] {
  const direct = channelsOf(chat).length > 0 ? [] : "anyone";
  return { members: "anyone", direct, bots: "none", keptTo: takesDirectMessages(chat) ? "nothing" : "channels" };
}

/** A list of channels also shuts out direct messages, so there is none for an agent that takes those. */
function channelsOf(chat: Chat): string[] {
  return takesDirectMessages(chat) ? [] : chat.channelIds;
}

/** It takes ids only as numbers, and they are too long for a double. What is not one becomes an id that nothing has. */
function integers(ids: string[]): bigint[] {
  return ids.map((id) => (/^-?\d+$/.test(id) ? BigInt(id) : 0n));
}
