import { parseDuration } from "#contracts/duration";
import { POD_FOLDERS } from "#contracts/folders";
import {
  AGENT_CHANNELS_FILE,
  type AgentChannels,
  WALL_DEFAULTS,
  WALL_FOLDER,
  WALL_SERVICE,
  WALL_URL,
} from "#contracts/wall";
import { urlOf } from "#pod/service-url";
import { compareText } from "#text/order";
import type { Fleet } from "../fleet.ts";
import { infraWorkload, json, type Part, readOnly, variablesFrom } from "./part.ts";
import { channelMemoryToken } from "./services.ts";

const FOLDER = `${POD_FOLDERS.runtime}/${WALL_SERVICE}`;

export function emitWall(fleet: Fleet): Part[] {
  const listeners = fleet.agents.filter(({ channels }) => channels.length > 0);
  if (listeners.length === 0) return [];
  const windows = listeners.map(({ service }) => service.block.context?.channel ?? {});
  const buffers = windows.map(({ buffer }) => buffer || WALL_DEFAULTS.buffer);
  const spans = [WALL_DEFAULTS.since, ...windows.flatMap(({ since }) => since ?? [])];
  const allowed = Object.fromEntries(listeners.flatMap(({ ids, channels }) => ids.map((id) => [id, channels])));
  const workload: Part["workload"] = {
    ...infraWorkload(WALL_SERVICE, "conversation-wall", fleet),
    secrets: {
      CLAW_WALL_LIMIT: String(Math.max(...buffers)),
      CLAW_WALL_RETENTION: spans.reduce(longer),
      ...variablesFrom("CLAW_WALL_", fleet),
      // The pod decides these, whatever the shell says.
      CLAW_WALL_ADDR: `:${new URL(WALL_URL).port}`,
      CLAW_WALL_AGENT_CHANNELS_FILE: `${WALL_FOLDER}/${AGENT_CHANNELS_FILE}`,
      CLAW_WALL_TOKENS: [...channelTokens(fleet)].map((pair) => pair.join(":")).join(","),
      CLAW_WALL_TOOL_TOKEN: fleet.tokens(WALL_SERVICE),
      ...channelMemoryVariables(fleet),
    },
    mounts: [readOnly(FOLDER, WALL_FOLDER)],
  };
  return [
    {
      workload,
      files: [
        {
          path: `${FOLDER}/${AGENT_CHANNELS_FILE}`,
          content: json({ version: 1, agents: allowed } satisfies AgentChannels),
          class: "config",
          live: false,
        },
      ],
    },
  ];
}

/** The bot token that reads each consumed channel: the master's if it is there, else that of the first agent by name. */
export function channelTokens({ pod, agents }: Fleet): Map<string, string> {
  const consumed = new Set(agents.flatMap(({ channels }) => channels));
  const rank = (name: string): string => (name === pod.block.master ? "" : name);
  const tokens = new Map<string, string>();
  for (const { environment, handles } of agents.toSorted((one, other) =>
    compareText(rank(one.name), rank(other.name)),
  )) {
    const token = environment.DISCORD_BOT_TOKEN;
    for (const { id } of handles.discord?.guilds.flatMap(({ channels }) => channels) ?? []) {
      if (token && consumed.has(id) && !tokens.has(id)) tokens.set(id, token);
    }
  }
  return tokens;
}

function longer(one: string, other: string): string {
  return (parseDuration(other) ?? 0) > (parseDuration(one) ?? 0) ? other : one;
}

function channelMemoryVariables(fleet: Fleet): Record<string, string> {
  const service = fleet.facts.services.get(fleet.pod.block["channel-memory"]?.service ?? "")?.service;
  if (!service) return {};
  const url = urlOf(service);
  return {
    CLAW_WALL_CHANNEL_MEMORY_INGEST_URL: `${url}/ingest`,
    CLAW_WALL_CHANNEL_MEMORY_DIGEST_URL: `${url}/digest`,
    CLAW_WALL_CHANNEL_MEMORY_SEARCH_URL: `${url}/search`,
    CLAW_WALL_CHANNEL_MEMORY_SOURCE_URL: `${url}/source-messages`,
    CLAW_WALL_CHANNEL_MEMORY_TOKEN: channelMemoryToken(service, fleet),
  };
}
