import { calcPrice, type ModelInfo, type Provider, type Usage } from "@pydantic/genai-prices";
import type { ModelPrice } from "#contracts/agent-files";
import { splitRef } from "#contracts/providers";

/** What one model costs. */
export interface Price {
  /** US dollars. `input_tokens` includes the cached ones, and the whole prompt picks the tier. */
  of(usage: Usage, serviceTier?: string): number;
  contextWindow: number | undefined;
}

export const FREE: Price = { of: () => 0, contextWindow: undefined };

/** Gateways that pass a vendor's price on, and name models `vendor/model`. */
const RESELLERS = new Set(["openrouter", "vercel"]);
const CATALOGUED = new Set([
  "openai",
  "anthropic",
  "openrouter",
  "xai",
  "x-ai",
  "google",
  "deepseek",
  "mistral",
  "groq",
]);

export function hasPrice(ref: string): boolean {
  return catalogPrice(ref) !== undefined;
}

/** The list price of `provider/model`, from data bundled with this version. Local models are free. */
export function catalogPrice(ref: string): Price | undefined {
  const { provider = "", model = "" } = splitRef(ref) ?? {};
  if (provider === "ollama") return FREE;
  const listed = CATALOGUED.has(provider) && (lookUp(provider, model) ?? lookUp(provider, versionFirst(model)));
  if (listed) return priceOf(listed);
  return RESELLERS.has(provider) && !model.startsWith("ollama/") ? catalogPrice(model) : undefined;
}

/** A price that the operator gave. */
export function declaredPrice({ input, output, cache_read = input, cache_write = input }: ModelPrice): Price {
  const prices = { input_mtok: input, output_mtok: output, cache_read_mtok: cache_read, cache_write_mtok: cache_write };
  return priceOf({ id: "declared", match: { equals: "declared" }, prices });
}

function lookUp(providerId: string, model: string): ModelInfo | undefined {
  return calcPrice({}, model, { providerId })?.model;
}

/** `claude-haiku-3-5` is also written `claude-3-5-haiku`, and the price data knows only that. */
function versionFirst(model: string): string {
  return model.replace(/claude-(haiku|sonnet|opus)-(3(?:[-.]\d)?)(?!\d)/, "claude-$2-$1");
}

function priceOf(model: ModelInfo): Price {
  // A catalogue of one, so that a turn does not search hundreds of models again.
  const provider: Provider = {
    id: "one",
    name: "one",
    api_pattern: "",
    models: [{ ...model, match: { equals: "it" } }],
  };
  return {
    contextWindow: model.context_window,
    of: (usage, serviceTier) => {
      const priceContext = serviceTier ? { service_tier: serviceTier } : undefined;
      return calcPrice(usage, "it", { provider, priceContext })?.total_price ?? 0;
    },
  };
}
