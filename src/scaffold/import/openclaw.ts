import { resolve } from "node:path";
import { PLATFORMS, type PlatformName } from "#contracts/chat";
import { KNOWN_PROVIDERS } from "#contracts/providers";
import { expandHome } from "#files/paths";
import { type Chat, type Group, OPEN_GROUP } from "../new-agent.ts";
import type { Config } from "./config.ts";
import type { Importer } from "./importer.ts";

export const openclaw: Importer = {
  type: "openclaw",
  fileNames: ["openclaw.json", "openclaw.json5"],
  parse: (text) => Bun.JSON5.parse(text),
  read(config, _environment, home) {
    const model = config.at("agents", "defaults", "model");
    const workspace = config.at("agents", "defaults", "workspace").text() ?? "workspace";
    const hasOwnEndpoint = (provider: string): boolean =>
      Boolean(config.at("models", "providers", provider, "baseUrl").text());
    return {
      models: [model.text() ?? model.at("primary").text() ?? [], model.at("fallbacks").list()].flat(),
      ownEndpoints: [...KNOWN_PROVIDERS.keys()].filter(hasOwnEndpoint),
      chats: PLATFORMS.flatMap((platform) => chatOf(platform, config.at("channels", platform)) ?? []),
      workspace: resolve(home, expandHome(workspace)),
    };
  },
};

const GROUPS: Record<PlatformName, (channel: Config) => Group[]> = {
  discord: (channel) =>
    enabled(channel.at("guilds"))
      .filter(canBeListed)
      .map((guild) => ({
        id: idOf(guild),
        channels: enabled(guild.at("channels")).flatMap((room) => idOf(room) ?? []),
        users: usersIn(guild.at("users")),
        requireMention: !guild.at("requireMention").isOff(),
      })),
  slack: (channel) => {
    const rooms = enabled(channel.at("channels"));
    const users = [...new Set(rooms.flatMap((room) => usersIn(room.at("users"))))];
    return rooms.length > 0 ? [{ ...OPEN_GROUP, channels: rooms.flatMap((room) => idOf(room) ?? []), users }] : [];
  },
  telegram: (channel) =>
    enabled(channel.at("groups")).map((group) => {
      const lists = [group.at("allowFrom"), channel.at("groupAllowFrom"), channel.at("allowFrom")];
      return {
        id: idOf(group),
        channels: [],
        users: usersIn(lists.find(({ exists }) => exists)),
        requireMention: !group.at("requireMention").isOff(),
      };
    }),
};

function chatOf(platform: PlatformName, channel: Config): Chat | undefined {
  if (!channel.exists || channel.at("enabled").isOff()) return undefined;
  const groups = channel.at("groupPolicy").text() === "disabled" ? [] : GROUPS[platform](channel);
  return { platform, groups, dm: directMessages(channel) };
}

/** Older versions keep these under `dm`. */
function directMessages(channel: Config): Chat["dm"] {
  if (channel.at("dm", "enabled").isOff()) return { policy: "disabled" };
  const policy = channel.at("dmPolicy").text() ?? channel.at("dm", "policy").text();
  const users = [channel.at("allowFrom"), channel.at("dm", "allowFrom")].flatMap(usersIn);
  if (users.length > 0) return { policy: policy ?? "pairing", allow_from: users };
  return policy ? { policy } : undefined;
}

function enabled(rooms: Config): Config[] {
  return rooms.members().filter((room) => !room.at("enabled").isOff() && !room.at("allow").isOff());
}

/** In a pod, a guild with no channels has them all. That must not become of one whose channels were off. */
function canBeListed(guild: Config): boolean {
  const rooms = guild.at("channels");
  return enabled(rooms).some(idOf) || enabled(rooms).length === rooms.members().length;
}

/** A pod names each place, where OpenClaw also takes `*`. */
function idOf({ key }: Config): string | undefined {
  return key === "*" ? undefined : key;
}

function usersIn(list: Config | undefined): string[] {
  const users = list?.list() ?? [];
  return users.includes("*") ? [] : users;
}
