// A driver gives its runner's config for each platform, and says what the runner will really do with it.

import type { PlatformName } from "#contracts/chat";
import type { JsonObject } from "#json/values";
import type { RunnerAgent } from "../driver.ts";
import { type Chat, chatsOf, type Senders } from "./chat.ts";

export type ChatSupport<Config = JsonObject> = Record<
  PlatformName,
  (chat: Chat, agent: RunnerAgent) => Connection<Config>
>;

export interface Connection<Config = JsonObject> {
  config: Config;
  /** Where the runner's behaviour may differ from the `Chat`. What is absent is as asked. */
  effect: Effect;
}

export interface Effect {
  members?: Senders;
  direct?: Senders;
  requireMention?: boolean;
  /** Whether bots are heard whatever `members` says, never, or just as people are. Otherwise they must mention it. */
  bots?: "all" | "none" | "as-people";
  /** What it can be kept to, if not to both guilds and channels. */
  keptTo?: "channels" | "nothing";
  /** Whether the operator has said whom it answers in the runner's own terms. */
  hasOwnList?: boolean;
  /** Whether each group can have rules of its own. */
  perGroup?: boolean;
}

/** Each connected platform's config, by its name. */
export function chatConfigs<Config>(agent: RunnerAgent, support: ChatSupport<Config>): Record<string, Config> {
  return Object.fromEntries(chatsOf(agent).map((chat) => [chat.name, support[chat.name](chat, agent).config]));
}

/** Tells a health check on which platforms the agent should be connected. */
export function chatsVariable(agent: RunnerAgent): Record<string, string> {
  const names = chatsOf(agent).map(({ name }) => name);
  return { CLAW_CHATS: names.join(" ") };
}
