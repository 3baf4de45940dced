import type { Channel } from "./channel.ts";
import type { ChannelMemory } from "./memory/channel-memory.ts";
import type { Outbox } from "./memory/outbox.ts";
import type { Settings } from "./settings.ts";

/** All that a running wall holds. None of it outlives the process: Discord is the record. */
export interface Wall {
  settings: Settings;
  channels: ReadonlyMap<string, Channel>;
  memory: ChannelMemory;
  outbox: Outbox;
  /** For `mode=delta`: the last message that was handed out, by `<agent>/<channel>`. */
  cursors: Map<string, string>;
}
