import type { PlatformName } from "#contracts/chat";

/** What a bot on each platform connects to, whatever its runner: the API, the websocket, and attachments. */
export const CHAT_HOSTS: Record<PlatformName, string[]> = {
  // A session resumes at a gateway that Discord names, such as gateway-us-east1-b.discord.gg.
  discord: ["discord.com", "*.discord.gg", "cdn.discordapp.com", "media.discordapp.net"],
  // Socket Mode is handed its address too, such as wss-primary.slack.com.
  slack: ["slack.com", "*.slack.com", "*.slack-edge.com", "*.slack-files.com"],
  telegram: ["api.telegram.org"],
};
