// A market of made-up stocks. A price is a function of the time, so it needs no data and no storage.

export const HOUR_MS = 3_600_000;

const USUAL_CENTS = new Map(Object.entries({ ALPHA: 4200, BRAVO: 11_800, CHARLIE: 1750, DELTA: 26_400 }));
/** Periods that share no factor keep the sum of these from repeating soon. */
const WAVES = [
  { hours: 7, height: 0.01 },
  { hours: 53, height: 0.03 },
  { hours: 409, height: 0.08 },
];

export const SYMBOLS = [...USUAL_CENTS.keys()];

/** A request that the API turns down. The model reads the message. */
export class Refusal extends Error {}

export function centsAt(symbol: string, time: number): number {
  const usual = USUAL_CENTS.get(symbol);
  if (!usual) throw new Refusal(`there is no stock ${symbol}: choose from ${SYMBOLS.join(", ")}`);
  const swings = WAVES.map(({ hours, height }) => height * Math.sin((2 * Math.PI * time) / (hours * HOUR_MS) + usual));
  return Math.round(usual * swings.reduce((sum, swing) => sum + swing, 1));
}

export function dollars(cents: number): string {
  return (cents / 100).toLocaleString("en-US", { style: "currency", currency: "USD" });
}
