// Which model providers the operator has, and where their keys are. It never holds a key itself.
import Type, { type Static } from "typebox";
import { UserError } from "#diagnostics/user-error";
import { suggest } from "#text/nearest";
import { HomeFile } from "../home.ts";

export const API_MODES = ["openai_responses", "openai_chat", "anthropic_messages", "google_generate_content"] as const;
export type ApiMode = (typeof API_MODES)[number];

export const CAPABILITIES = ["chat", "responses", "tools", "vision", "embeddings", "image_generation"];

/** `mode` is the default, where a type has one. */
export const PROVIDER_TYPES: Record<string, { modes: ApiMode[]; mode?: ApiMode; url?: string }> = {
  openai: { modes: ["openai_responses", "openai_chat"], mode: "openai_responses", url: "https://api.openai.com/v1" },
  anthropic: { modes: ["anthropic_messages"], mode: "anthropic_messages", url: "https://api.anthropic.com" },
  openrouter: { modes: ["openai_chat"], mode: "openai_chat", url: "https://openrouter.ai/api/v1" },
  gemini: {
    modes: ["google_generate_content"],
    mode: "google_generate_content",
    url: "https://generativelanguage.googleapis.com/v1beta",
  },
  mistral: { modes: ["openai_chat"], mode: "openai_chat", url: "https://api.mistral.ai/v1" },
  custom_openai_compatible: { modes: ["openai_responses", "openai_chat"] },
};

const OptionalText = Type.Optional(Type.String());

const Auth = Type.Union([
  Type.Object({ type: Type.Literal("secret_ref"), ref: Type.String({ description: "`env:NAME` or a reference." }) }),
  Type.Object({ type: Type.Literal("agent_profile"), tool: Type.String(), profile: Type.String() }),
  Type.Object({ type: Type.Literal("none") }),
]);
export type Auth = Static<typeof Auth>;

const Provider = Type.Object({
  id: Type.String(),
  type: Type.String(),
  base_url: Type.String(),
  auth: Auth,
  label: OptionalText,
  api_mode: OptionalText,
  runtime_env_name: OptionalText,
  capabilities: Type.Optional(Type.Record(Type.String(), Type.Boolean())),
  models: Type.Optional(Type.Array(Type.Object({ id: Type.String() }), { description: "The default comes first." })),
});
export type Provider = Static<typeof Provider>;

export const Catalog = Type.Object({
  schema_version: Type.Literal(1),
  defaults: Type.Optional(Type.Object({ chat_provider_id: OptionalText, embedding_provider_id: OptionalText })),
  providers: Type.Array(Provider),
});
export type Catalog = Static<typeof Catalog>;

export const catalogFile = new HomeFile("ai-providers/catalog.json", Catalog, { schema_version: 1, providers: [] });

export function findProvider({ providers }: Catalog, id: string): Provider {
  const found = providers.find((provider) => provider.id === id);
  if (found) return found;
  const ids = providers.map((provider) => provider.id);
  const hint = ids.length > 0 ? suggest(id, ids) : "add it with `clawdi ai-provider add`";
  throw new UserError(`there is no provider "${id}"`, hint);
}

export function putProvider(catalog: Catalog, provider: Provider, replace?: boolean): void {
  const position = catalog.providers.findIndex(({ id }) => id === provider.id);
  if (position < 0) catalog.providers.push(provider);
  else if (replace) catalog.providers[position] = provider;
  else throw new UserError(`the provider "${provider.id}" is already there`, "add --replace to overwrite it");
}

export function removeProvider(catalog: Catalog, id: string, force?: boolean): void {
  const provider = findProvider(catalog, id);
  const defaults = Object.entries(catalog.defaults ?? {});
  const others = defaults.filter(([, chosen]) => chosen !== id);
  if (others.length < defaults.length && !force)
    throw new UserError(`"${id}" is a default`, "add --force to remove it");
  catalog.defaults = Object.fromEntries(others);
  catalog.providers = catalog.providers.filter((other) => other !== provider);
}

/** It becomes the default for embeddings if it has them, and for chat unless it has only them. */
export function makeDefault(catalog: Catalog, { id, capabilities: can = {} }: Provider): void {
  catalog.defaults = {
    ...catalog.defaults,
    ...(can.embeddings && { embedding_provider_id: id }),
    ...((!can.embeddings || can.chat || can.responses) && { chat_provider_id: id }),
  };
}

export function defaultProvider(purpose: "chat" | "embedding"): Provider | undefined {
  const catalog = catalogFile.read();
  const id = catalog.defaults?.[`${purpose}_provider_id`];
  return id ? findProvider(catalog, id) : undefined;
}
