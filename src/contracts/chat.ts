// An agent's place on a chat platform, with the pod file's shorthand already expanded.

/** Also the value of `CLAW_HANDLE_<SERVICE>_<PLATFORM>_JSON`. */
export interface Handle {
  id: string;
  username?: string;
  guilds: Guild[];
}

export interface Guild {
  id: string;
  name?: string;
  channels: { id: string; name?: string }[];
}

/** Whom an agent listens to. What is absent is left to the driver. */
export interface ChannelRouting {
  dm?: { enabled?: boolean; policy?: string; allowFrom: string[] };
  /** By guild id. `users` already holds the bots that `allow_from_handles` and `allow_from_services` admit. */
  guilds: Record<string, { policy?: string; requireMention?: boolean; users: string[] }>;
}

export const PLATFORMS = ["discord", "slack", "telegram"] as const;
export type PlatformName = (typeof PLATFORMS)[number];

/** The variables that hold each platform's credentials. */
export const CREDENTIALS: Record<PlatformName, { bot: string; app?: string }> = {
  discord: { bot: "DISCORD_BOT_TOKEN" },
  slack: { bot: "SLACK_BOT_TOKEN", app: "SLACK_APP_TOKEN" },
  telegram: { bot: "TELEGRAM_BOT_TOKEN" },
};
