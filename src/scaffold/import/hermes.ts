import { parse } from "yaml";
import { PLATFORMS, type PlatformName } from "#contracts/chat";
import { KNOWN_PROVIDERS } from "#contracts/providers";
import type { Chat } from "../new-agent.ts";
import type { Config } from "./config.ts";
import type { Importer } from "./importer.ts";

/** Hermes' names for providers, where they differ from the proxy's. */
const PROVIDERS = new Map(Object.entries({ custom: "openai", gemini: "google", "ai-gateway": "vercel" }));

export const hermes: Importer = {
  type: "hermes",
  fileNames: ["config.yaml", "config.yml"],
  parse: (text) => parse(text, { intAsBigInt: true, merge: true, logLevel: "error" }),
  read(config, environment, home) {
    const entries = [config.at("model"), ...config.at("fallback_providers").members(), config.at("fallback_model")];
    const models = entries.flatMap((entry) => modelOf(entry, environment) ?? []);
    return {
      models: models.map(({ provider, model }) => `${provider}/${model}`),
      ownEndpoints: models.filter(({ hasOwnEndpoint }) => hasOwnEndpoint).map(({ provider }) => provider),
      chats: PLATFORMS.flatMap((platform) => chatOf(platform, config.at(platform), environment) ?? []),
      workspace: home,
    };
  },
};

function modelOf(
  entry: Config,
  environment: Config,
): { provider: string; model: string; hasOwnEndpoint: boolean } | undefined {
  const model = entry.text() ?? entry.at("default").text() ?? entry.at("model").text();
  if (!model) return undefined;
  const named = entry.at("provider").text()?.toLowerCase() ?? "auto";
  const provider = named === "auto" ? providerWithKey(environment) : (PROVIDERS.get(named) ?? named);
  const address = entry.at("base_url").text();
  const isUsual = !address || KNOWN_PROVIDERS.get(provider)?.baseUrl.startsWith(address.replace(/\/$/, ""));
  // Hermes drops a vendor's name before it calls that vendor, and a gateway needs it.
  const bare = model.startsWith(`${provider}/`) && provider !== "openrouter" ? model.slice(provider.length + 1) : model;
  return { provider, model: bare, hasOwnEndpoint: !isUsual || named === "custom" };
}

/** Left to choose, Hermes takes OpenRouter if it has that key, and otherwise a provider whose key it has. */
function providerWithKey(environment: Config): string {
  const hasKey = (name: string): boolean =>
    KNOWN_PROVIDERS.get(name)?.keyVariables.some((variable) => environment.at(variable).text()) ?? false;
  return ["openrouter", ...KNOWN_PROVIDERS.keys()].find(hasKey) ?? "openrouter";
}

function chatOf(platform: PlatformName, settings: Config, environment: Config): Chat | undefined {
  const variable = (name: string): Config => environment.at(`${platform.toUpperCase()}_${name}`);
  const setting = (key: string): Config =>
    variable(key.toUpperCase()).exists ? variable(key.toUpperCase()) : settings.at(key);
  if (!variable("BOT_TOKEN").text()) return undefined;

  const users = variable("ALLOWED_USERS").list();
  const rules = { users, requireMention: !setting("require_mention").isOff() };
  const groups =
    platform === "telegram"
      ? setting("allowed_chats")
          .list()
          .map((id) => ({ id, channels: [], ...rules }))
      : [{ channels: setting("allowed_channels").list(), ...rules }];
  return { platform, groups, dm: users.length > 0 ? { policy: "allowlist", allow_from: users } : undefined };
}
