// What an agent behind the proxy gets from claw-wall when its handle lists Discord channels.

import type { Feed, ManagedTool } from "#contracts/agent-files";
import type { Handle } from "#contracts/chat";
import { MAX_TOOL_LIMIT, WALL_DEFAULTS, WALL_SERVICE, WALL_URL } from "#contracts/wall";
import type { Service } from "#pod/pod";
import type { Resolving } from "../resolving.ts";
import { asBearer } from "./provider.ts";

const text = (description: string): object => ({ type: "string", description });
const texts = (description: string): object => ({ type: "array", items: { type: "string" }, description });
const FILTERS = {
  channels: texts("Channel ids. Leave out for all of yours."),
  author: text("Only this author's messages."),
  limit: {
    type: "integer",
    description: `Most messages to return: ${WALL_DEFAULTS.toolLimit} by default, and up to ${MAX_TOOL_LIMIT}.`,
  },
};
const TOOLS = {
  search_channel_context: {
    description: "Search the recent messages of your channels.",
    properties: {
      query: text("Text to find, in any letter case."),
      since: text("How far back, such as 6h."),
      ...FILTERS,
    },
    required: ["query"],
  },
  get_channel_messages: {
    description: "Read messages of your channels, by id or by range.",
    properties: {
      message_ids: texts("Message ids."),
      source_handles: texts("Messages as channel/message."),
      after: text("A message id or a time."),
      before: text("A message id or a time."),
      ...FILTERS,
    },
    required: [],
  },
};

export function discordChannelsOf({ discord }: Record<string, Handle>): string[] {
  return [...new Set(discord?.guilds.flatMap(({ channels }) => channels.map(({ id }) => id)))].sort();
}

export function wallFeeds({ block }: Service, channels: string[], { pod, tokens }: Resolving): Feed[] {
  if (channels.length === 0) return [];
  const {
    since = WALL_DEFAULTS.since,
    limit,
    "max-chars": maxChars = WALL_DEFAULTS.maxChars,
  } = block.context?.channel ?? {};
  const ids = channels.map(encodeURIComponent).join(",");
  const kind = pod.block["channel-memory"] ? "raw_window%2Bdigest" : "raw_window";
  const queries = {
    "channel-awareness": `channels=${ids}&since=${since}&limit=${limit ?? WALL_DEFAULTS.awarenessLimit}&max_chars=${maxChars}&context_kind=${kind}`,
    "channel-context": `consumer={claw_id}&channels=${ids}&mode=tail&since=${since}&limit=${limit ?? WALL_DEFAULTS.contextLimit}&max_chars=${maxChars}`,
  };
  return Object.entries(queries).map(([name, query]) => {
    const path = `/${name}?${query}`;
    return { name, source: WALL_SERVICE, path, url: WALL_URL + path, ttl: 30, auth: tokens(WALL_SERVICE) };
  });
}

export function wallTools(channels: string[], { tokens }: Resolving): ManagedTool[] {
  if (channels.length === 0) return [];
  const route = {
    transport: "http",
    service: WALL_SERVICE,
    base_url: WALL_URL,
    method: "POST",
    auth: asBearer(tokens(WALL_SERVICE)),
  };
  return Object.entries(TOOLS).map(([name, { description, ...schema }]) => ({
    name: `${WALL_SERVICE}.${name}`,
    description,
    inputSchema: { type: "object", ...schema },
    annotations: { readOnly: true },
    execution: { ...route, path: `/${name}` },
  }));
}
