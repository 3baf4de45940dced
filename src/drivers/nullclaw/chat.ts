import { allowList, type Chat, soleSenders } from "../shared/chat.ts";
import type { ChatSupport, Connection } from "../shared/chat-support.ts";

export const CHAT: ChatSupport = { discord, slack, telegram };

function discord(chat: Chat): Connection {
  const senders = soleSenders(chat);
  return {
    config: {
      token: chat.tokens.bot,
      allow_from: allowList(senders),
      require_mention: chat.requireMention,
      allow_bots: true,
    },
    effect: { members: senders, direct: senders, bots: "as-people", keptTo: "nothing" },
  };
}

/** In channels it can wait for a mention or keep to a list, but not both. The list is for direct messages. */
function slack({ tokens, requireMention, direct = [] }: Chat): Connection {
  const config = {
    mode: "socket",
    bot_token: tokens.bot,
    app_token: tokens.app,
    group_policy: requireMention ? "mention_only" : "open",
    dm_policy: "allowlist",
    allow_from: allowList(direct),
  };
  return { config, effect: { members: "anyone", keptTo: "nothing" } };
}

/** It has no notion of a mention there, so it stays out of groups unless the pod asks for none. */
function telegram({ tokens, groups, members, direct = [] }: Chat): Connection {
  const config = {
    bot_token: tokens.bot,
    allow_from: allowList(direct),
    group_policy: groups.length > 0 ? "allowlist" : "disabled",
    group_allow_from: allowList(members),
  };
  return { config, effect: groups.length > 0 ? { requireMention: false, keptTo: "nothing" } : {} };
}
