import type { ModelPrice } from "#contracts/agent-files";
import { splitRef } from "#contracts/providers";
import { catalogPrice, declaredPrice, FREE, type Price } from "#prices/catalog";
import type { AgentConfig } from "../agents/agent-config.ts";
import type { Provider } from "../providers/provider.ts";
import type { Providers } from "../providers/providers.ts";
import { Field } from "../request/model-request.ts";
import type { Endpoint } from "./endpoints.ts";

/** A model that a turn may call, and where. */
export interface Candidate {
  /** As the policy or the agent named it. */
  ref: string;
  provider: Provider;
  /** The provider's name for it. */
  model: string;
  modelField: Field;
  price: Price | undefined;
}

/** Bodies are never translated, so a model whose provider speaks another format is reached through OpenRouter. */
export function targetOf(
  ref: string,
  { dialect }: Endpoint,
  providers: Providers,
): { provider: Provider; model: string } | undefined {
  const { provider: name = "", model = "" } = splitRef(ref) ?? {};
  const provider = providers.configured(name);
  if (provider?.apiFormat === dialect.apiFormat) return { provider, model };
  const bridge = name && dialect.apiFormat === "openai" ? providers.configured("openrouter") : undefined;
  return bridge && { provider: bridge, model: ref };
}

export function candidateFor(
  ref: string,
  endpoint: Endpoint,
  config: AgentConfig,
  providers: Providers,
): Candidate | undefined {
  const target = targetOf(ref, endpoint, providers);
  if (!target) return undefined;
  const { provider, model } = target;
  const reached = `${provider.name}/${model}`;
  const declared = config.metadata.prices?.[ref] ?? config.metadata.prices?.[reached];
  const price = declared
    ? declaredPrices.getOrInsertComputed(declared, declaredPrice)
    : provider.auth === "none"
      ? FREE
      : listPrice(reached);
  return { ref, provider, model, modelField: Field.of(model), price };
}

const REMEMBERED_PRICES = 1000;
const declaredPrices = new WeakMap<ModelPrice, Price>();
const listPrices = new Map<string, Price | undefined>();

function listPrice(ref: string): Price | undefined {
  if (listPrices.size >= REMEMBERED_PRICES) listPrices.clear();
  if (!listPrices.has(ref)) listPrices.set(ref, catalogPrice(ref));
  return listPrices.get(ref);
}
