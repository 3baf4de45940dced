/** Four decimals, or as many as it takes for a cost above zero not to look like none. */
export function formatUsd(usd: number): string {
  return usd > 0 && usd < 0.0001 ? usd.toFixed(9).replace(/0+$/, "") : usd.toFixed(4);
}
