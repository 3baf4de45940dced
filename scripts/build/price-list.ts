import { findProvider, waitForUpdate } from "@pydantic/genai-prices";
import { CATALOGUED } from "#prices/catalog";

const PROSE = new Set(["description", "name", "price_comments", "pricing_urls"]);

/** The library's own price list, less the providers that are never looked up and the text that is only for people. */
export async function priceListAsJson(): Promise<string> {
  const lookedUp = [...CATALOGUED].flatMap((providerId) => findProvider({ providerId }) ?? []);
  const needed = new Set(
    lookedUp.flatMap(({ id, fallback_model_providers = [] }) => [id, ...fallback_model_providers]),
  );
  // Nobody has asked for an update, so this is the bundled list.
  const providers = (await waitForUpdate())?.filter(({ id }) => needed.has(id));
  return JSON.stringify(providers, (key, value: unknown) => (PROSE.has(key) ? undefined : value));
}
