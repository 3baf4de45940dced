import Type, { type Static } from "typebox";

export const WALL_SERVICE = "claw-wall";
export const WALL_URL = `http://${WALL_SERVICE}:8080`;
export const WALL_FOLDER = "/etc/claw-wall";
export const AGENT_CHANNELS_FILE = "agent-channels.json";

/** The Discord channels that each agent may read, by its id. */
export const AgentChannels = Type.Object({
  version: Type.Literal(1),
  agents: Type.Record(Type.String(), Type.Array(Type.String())),
});
export type AgentChannels = Static<typeof AgentChannels>;

export const WALL_DEFAULTS = {
  buffer: 5000,
  since: "24h",
  maxChars: 32_768,
  contextLimit: 40,
  awarenessLimit: 60,
  toolLimit: 20,
} as const;

export const MAX_TOOL_LIMIT = 200;
