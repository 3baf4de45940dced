import type { Candidate } from "./candidates.ts";

/** Whether a model is in one of the operator's lists of `provider/model-prefix`, which are in lower case. */
export function isListed({ provider, model }: Candidate, prefixes: readonly string[]): boolean {
  return prefixes.some((prefix) => `${provider.name}/${model}`.toLowerCase().startsWith(prefix));
}
