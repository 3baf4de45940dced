// What a pod asks of an agent on a chat platform, in one shape for every runner.
import type { Handle } from "#contracts/chat";
import { CREDENTIALS, type PlatformName } from "#contracts/chat";
import type { ChatPlatform, RunnerAgent } from "../driver.ts";

/** User ids. An empty list is nobody. */
export type Senders = string[] | "anyone";

export interface GroupRules {
  requireMention: boolean;
  /** A list shuts out everyone who is not on it, people included, so there is one only where the pod asks. */
  members: Senders;
}

/** A guild, workspace or group. */
export interface Group extends GroupRules {
  id: string;
  channelIds: string[];
}

/** Its own `GroupRules` are those of its first group, for a runner that has one set of rules for all. */
export interface Chat extends GroupRules {
  name: PlatformName;
  handle?: Handle;
  tokens: { bot: string; app?: string };
  groups: Group[];
  channelIds: string[];
  /** Whether the groups and channels are a rule, as `policy: allowlist` makes them, and not just where it is present. */
  isConfined: boolean;
  /** The ids of the pod's other agents. */
  peers: string[];
  /** Who may send it direct messages. Absent where the pod leaves that to the runner. */
  direct?: Senders;
  /** Whether a stranger is offered a code, with which the operator can let them in. */
  pairs: boolean;
}

/** The platforms that the agent has the credentials for. */
export function chatsOf(agent: RunnerAgent): Chat[] {
  return agent.platforms.flatMap((platform) => {
    const { name } = platform;
    return isPlatformName(name) && missingCredentials(name, agent).length === 0 ? chatOf(name, platform, agent) : [];
  });
}

export function isPlatformName(name: string): name is PlatformName {
  return Object.hasOwn(CREDENTIALS, name);
}

export function missingCredentials(platform: PlatformName, { environment }: RunnerAgent): string[] {
  return Object.values(CREDENTIALS[platform]).filter((variable) => !environment[variable]);
}

/** For a runner with one list for channels and direct messages alike: the narrower that the pod gives. */
export function soleSenders({ members, direct, peers }: Chat): Senders {
  if (members !== "anyone") return members;
  return Array.isArray(direct) && direct.length > 0 ? [...new Set([...direct, ...peers])] : "anyone";
}

/** As most runners write senders. Some read an empty list as anyone, so nobody is an id that no user has. */
export function allowList(senders: Senders): string[] {
  if (senders === "anyone") return ["*"];
  return senders.length > 0 ? senders : ["0"];
}

export function takesDirectMessages({ direct = [] }: Chat): boolean {
  return direct === "anyone" || direct.length > 0;
}

function chatOf(name: PlatformName, platform: ChatPlatform, { environment }: RunnerAgent): Chat {
  const groups = groupsOf(platform);
  const { requireMention = true, members = "anyone" } = groups[0] ?? {};
  const { bot, app } = CREDENTIALS[name];
  // Elsewhere a sender must at least share a server with the bot. On Telegram it could be anyone in the world.
  const unstated = name === "telegram" && members === "anyone" ? [] : undefined;
  const { dm } = platform.routing;
  return {
    name,
    handle: platform.handle,
    tokens: { bot: environment[bot] ?? "", app: app && environment[app] },
    groups,
    requireMention,
    members,
    channelIds: groups.flatMap(({ channelIds }) => channelIds),
    isConfined: Object.values(platform.routing.guilds).some(({ policy }) => policy === "allowlist"),
    peers: platform.peers.map(({ handle }) => handle.id),
    direct: dm ? directSenders(dm) : unstated,
    pairs: dm?.enabled !== false && (dm?.policy ?? (dm?.allowFrom.length ? "allowlist" : "pairing")) === "pairing",
  };
}

function directSenders({ enabled, policy, allowFrom }: NonNullable<ChatPlatform["routing"]["dm"]>): Senders {
  if (enabled === false || policy === "disabled") return [];
  return policy === "open" ? "anyone" : allowFrom;
}

function groupsOf({ handle, routing, peers }: ChatPlatform): Group[] {
  const declared = new Map(handle?.guilds.map((guild) => [guild.id, guild]));
  const bots = [handle ?? [], peers.map((peer) => peer.handle)].flat().map(({ id }) => id);
  return [...new Set([...declared.keys(), ...Object.keys(routing.guilds)])].map((id) => {
    const { policy, requireMention = true, users = [] } = routing.guilds[id] ?? {};
    const isRestricted = policy === "allowlist" || (users.length > 0 && policy !== "open");
    return {
      id,
      channelIds: declared.get(id)?.channels.map((channel) => channel.id) ?? [],
      requireMention,
      members: isRestricted ? [...new Set([...users, ...bots])] : "anyone",
    };
  });
}
