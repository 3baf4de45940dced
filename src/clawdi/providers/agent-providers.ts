// Reads the providers that an agent is already set up with. A key in its config is never copied.
import { dig, isObject, type JsonObject, objectOf, objectsIn, textOf } from "#json/values";
import { slugOf } from "../projects/projects.ts";
import { type ApiMode, PROVIDER_TYPES, type Provider } from "./catalog.ts";

const MODES: Record<string, ApiMode> = {
  "openai-responses": "openai_responses",
  codex_responses: "openai_responses",
  "anthropic-messages": "anthropic_messages",
  anthropic_messages: "anthropic_messages",
  "google-generative-ai": "google_generate_content",
};

const TYPE_BY_MODE: Partial<Record<ApiMode, string>> = {
  anthropic_messages: "anthropic",
  google_generate_content: "gemini",
};

export function openClawProviders(config: string): Provider[] {
  return named(dig(Bun.JSON5.parse(config), "models", "providers")).map(([name, { baseUrl, api, apiKey, models }]) => {
    const variable = dig(apiKey, "source") === "env" ? textOf(dig(apiKey, "id")) : variableIn(apiKey);
    return providerFrom(
      name,
      baseUrl,
      api,
      variable,
      objectsIn(models).map(({ id }) => id),
    );
  });
}

export function hermesProviders(config: string): Provider[] {
  const settings = Bun.YAML.parse(config);
  const listed = objectsIn(dig(settings, "custom_providers")).map((entry) => [textOf(entry.name), entry] as const);
  return [...named(dig(settings, "providers")), ...listed].map(([name, entry]) => {
    const variable = textOf(entry.key_env) || variableIn(entry.api_key);
    const url = entry.base_url ?? entry.api ?? entry.url;
    return providerFrom(name, url, entry.api_mode ?? entry.transport, variable, [entry.default_model ?? entry.model]);
  });
}

function providerFrom(
  name: string,
  url: unknown,
  api: unknown,
  variable: string | undefined,
  models: unknown[],
): Provider {
  const id = slugOf(name);
  const mode = MODES[textOf(api)] ?? (api ? undefined : PROVIDER_TYPES[id]?.mode) ?? "openai_chat";
  const type = PROVIDER_TYPES[id]?.modes?.includes(mode) ? id : (TYPE_BY_MODE[mode] ?? "custom_openai_compatible");
  return {
    id,
    type,
    base_url: textOf(url) || (PROVIDER_TYPES[id]?.url ?? ""),
    api_mode: mode,
    auth: { type: "secret_ref", ref: `env:${variable || `${id.toUpperCase().replaceAll("-", "_")}_API_KEY`}` },
    models: models.flatMap((model) => (typeof model === "string" ? [{ id: model }] : [])),
  };
}

function variableIn(key: unknown): string | undefined {
  return /^\$\{(\w+)\}$/.exec(textOf(key))?.[1];
}

function named(section: unknown): [string, JsonObject][] {
  return Object.entries(objectOf(section)).flatMap(([name, entry]) => (isObject(entry) ? [[name, entry]] : []));
}
