import type { JsonObject } from "#json/values";
import type { RunnerAgent } from "../driver.ts";
import { allowList, type Chat, soleSenders } from "../shared/chat.ts";
import { type ChatSupport, type Connection, chatConfigs } from "../shared/chat-support.ts";
import { type Route, routesOf } from "../shared/models.ts";
import { WORKSPACE } from "../shared/workspace.ts";

export const GATEWAY_PORT = 18_790;

export const CHAT: ChatSupport = {
  discord: (chat) => channel(chat, { token: chat.tokens.bot }),
  slack: (chat) => channel(chat, { bot_token: chat.tokens.bot, app_token: chat.tokens.app }),
  telegram: (chat) => channel(chat, { token: chat.tokens.bot, streaming: { enabled: false } }),
};

/** config.json, before `CONFIGURE`. Without this `version`, PicoClaw would try to rewrite it. */
export function configOf(agent: RunnerAgent): JsonObject {
  const models = routesOf(agent).map(modelEntry);
  const [primary, ...fallbacks] = models.map(({ model_name }) => model_name);
  return {
    version: 3,
    agents: {
      // The container is its fence. Kept to the workspace, it could not use a shared volume.
      defaults: { workspace: WORKSPACE, restrict_to_workspace: false, model_name: primary, model_fallbacks: fallbacks },
    },
    model_list: models,
    gateway: { host: "127.0.0.1", port: GATEWAY_PORT },
    heartbeat: { enabled: false },
    channel_list: chatConfigs(agent, CHAT),
  };
}

function modelEntry({ format, model, baseUrl, key }: Route, index: number): JsonObject {
  return {
    model_name: index === 0 ? "primary" : `fallback-${index}`,
    // The OpenAI client cuts off a first segment that it knows, such as `openrouter/`, so it is given one to cut.
    ...(format === "openai"
      ? { provider: "openai", model: `litellm/${model}` }
      : { provider: "anthropic-messages", model }),
    api_base: baseUrl,
    api_keys: [key],
    // Otherwise it posts the model's reasoning in place of an empty answer.
    thinking_level: "off",
    enabled: true,
  };
}

function channel(chat: Chat, settings: JsonObject): Connection {
  const senders = soleSenders(chat);
  const config = {
    enabled: true,
    type: chat.name,
    allow_from: allowList(senders),
    group_trigger: { mention_only: chat.requireMention },
    placeholder: { enabled: false },
    settings,
  };
  const bots = chat.name === "discord" ? "as-people" : undefined;
  return { config, effect: { members: senders, direct: senders, bots, keptTo: "nothing" } };
}
