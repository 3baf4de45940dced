import type { PlatformName } from "#contracts/chat";

/** Everything that has been decided about an agent that is about to be written. */
export interface NewAgent {
  name: string;
  type: string;
  /** The primary model, then its fallbacks. */
  models: string[];
  /** Providers that are reached at an address of the operator's own. */
  ownEndpoints: string[];
  proxied: boolean;
  chats: Chat[];
  /** As `volume://name mode`. */
  volumes: string[];
  /** The text of its contract, in place of the starting one. */
  contract?: string;
  /** The text of its persona's files, by name. */
  persona: Record<string, string>;
}

/** Where an agent listens on one platform, and to whom. */
export interface Chat {
  platform: PlatformName;
  groups: Group[];
  /** An `allowlist` with no users admits the operator, whose id is left to a variable. */
  dm?: { policy: string; allow_from?: string[] };
}

/** A Discord server, a Slack workspace or a Telegram group. */
export interface Group {
  /** Without one, it is left to a variable. */
  id?: string;
  channels: string[];
  /** Empty admits everyone. */
  users: string[];
  requireMention: boolean;
}

export const OPEN_GROUP: Group = { channels: [], users: [], requireMention: true };

export function newChat(platform: PlatformName, runner: string): Chat {
  if (platform === "discord") return { platform, groups: [OPEN_GROUP] };
  if (platform === "slack" || runner === "generic") return { platform, groups: [] };
  // Anyone in the world can write to a Telegram bot. NanoClaw cannot be given a list, so its pod has to say `open`.
  return { platform, groups: [], dm: { policy: runner === "nanoclaw" ? "open" : "allowlist" } };
}
