import type { ChannelRouting, Handle } from "#contracts/chat";
import type { HandleKeys, RoutingKeys } from "#contracts/pod-file/chat";
import type { Place, Report } from "#diagnostics/diagnostic";
import type { Service } from "#pod/pod";
import type { KnownImage } from "../facts.ts";
import type { PlacedSurface } from "../fleet.ts";
import { findService, type Resolving } from "./resolving.ts";

export function resolveHandles(service: Service, report: Report): Record<string, Handle> {
  const handles = Object.keys(service.block.handles ?? {}).flatMap((platform): [string, Handle][] => {
    const { id, username, guilds = [] } = handleKeys(service, platform);
    if (id) return [[platform, { id, username, guilds: guilds.map(longGuild) }]];
    const hint = `add \`handles.${platform}.id\`, or \`handles: {}\` to take none of the pod's defaults`;
    report({
      code: "missing-key",
      at: service.locate("handles", platform),
      message: `the ${platform} handle of "${service.name}" has no id`,
      hint,
    });
    return [];
  });
  return Object.fromEntries(handles);
}

function handleKeys({ block }: Service, platform: string): HandleKeys {
  const written = block.handles?.[platform] ?? {};
  return typeof written === "string" ? { id: written } : written;
}

function longGuild({ id, name, channels = [] }: NonNullable<HandleKeys["guilds"]>[number]): Handle["guilds"][number] {
  return { id, name, channels: channels.map((channel) => (typeof channel === "string" ? { id: channel } : channel)) };
}

/** A platform is on if the image has a `HANDLE` for it, or the agent a handle or a `channel://` surface. */
export function resolveRouting(
  service: Service,
  image: KnownImage,
  surfaces: PlacedSurface[],
  resolving: Resolving,
): Record<string, ChannelRouting> {
  const channels = surfaces.filter(({ scheme }) => scheme === "channel").map(({ target }) => target);
  const platforms = [...image.platforms, ...Object.keys(service.block.handles ?? {}), ...channels];
  const routing = new Map<string, ChannelRouting>(platforms.map((platform) => [platform, { guilds: {} }]));

  for (const [index, entry] of (service.block.surfaces ?? []).entries()) {
    const [surface = "", keys] = typeof entry === "string" ? [] : (Object.entries(entry)[0] ?? []);
    const platform = surface.slice("channel://".length).toLowerCase();
    if (keys && routing.has(platform)) {
      routing.set(platform, routingOf(keys, platform, service.locate("surfaces", index), resolving));
    }
  }
  return Object.fromEntries(routing);
}

function routingOf(
  { dm, guilds = {}, ...keys }: RoutingKeys,
  platform: string,
  at: Place,
  resolving: Resolving,
): ChannelRouting {
  const admitted = [
    ...(keys.allow_from_handles ? resolving.pod.services.flatMap((peer) => handleKeys(peer, platform).id ?? []) : []),
    ...(keys.allow_from_services ?? []).flatMap((name) => botIdOf(name, at, resolving) ?? []),
  ];
  const rules = Object.entries(guilds).map(([id, { policy, require_mention, users = [] }]) => [
    id,
    { policy, requireMention: require_mention, users: [...new Set([...users, ...admitted])] },
  ]);
  return {
    dm: dm && { enabled: dm.enabled, policy: dm.policy, allowFrom: dm.allow_from ?? [] },
    guilds: Object.fromEntries(rules),
  };
}

/** A Discord bot token starts with the bot's id, in base64. */
function botIdOf(name: string, at: Place, resolving: Resolving): string | undefined {
  const environment = findService(name, at, resolving)?.service.environment;
  if (!environment) return undefined;
  const token = environment.get("DISCORD_BOT_TOKEN")?.value || environment.get("DISCORD_TRADING_API_BOT_TOKEN")?.value;
  const id = Buffer.from(token?.split(".")[0] ?? "", "base64url").toString();
  if (/^\d+$/.test(id)) return id;
  const message = `"${name}" has no Discord bot token to take an id from`;
  resolving.report({
    code: "missing-bot-token",
    at,
    message,
    hint: "set DISCORD_BOT_TOKEN in its environment, or list its id under `users`",
  });
  return undefined;
}
