// Serves what .claw-describe.json offers. Feeds are text for the model to read, and tools are JSON.
import { Book, type Order } from "./book.ts";
import { centsAt, dollars, HOUR_MS, Refusal, SYMBOLS } from "./market.ts";

const book = new Book();

Bun.serve({
  port: 8000,
  routes: {
    "/market": () => new Response(SYMBOLS.map(quoteOf).join("\n")),
    "/book": () => new Response(statement()),
    "/prices/:symbol": ({ params }) => Response.json(hourlyPrices(params.symbol)),
    "/orders": () => Response.json(book.fills.slice(-50)),
    // The proxy fills in the trader's name, so a model cannot trade under another.
    "/traders/:trader/orders": {
      POST: async (request) => Response.json(book.place(request.params.trader, (await request.json()) as Order)),
    },
  },
  error: (error) => Response.json({ error: error.message }, { status: error instanceof Refusal ? 422 : 500 }),
});

function quoteOf(symbol: string): string {
  const now = centsAt(symbol, Date.now());
  const move = now / centsAt(symbol, Date.now() - 24 * HOUR_MS) - 1;
  const percent = move.toLocaleString("en-US", { style: "percent", signDisplay: "always", minimumFractionDigits: 1 });
  return `${symbol} ${dollars(now)} (${percent})`;
}

function statement(): string {
  const holdings = [...book.holdings]
    .filter(([, shares]) => shares > 0)
    .map(([symbol, shares]) => ({ name: `${shares} ${symbol}`, cents: shares * centsAt(symbol, Date.now()) }));
  const assets = [{ name: "Cash", cents: book.cents }, ...holdings];
  const total = { name: "Total", cents: assets.reduce((sum, { cents }) => sum + cents, 0) };
  return [...assets, total].map(({ name, cents }) => `${name}: ${dollars(cents)}`).join("\n");
}

function hourlyPrices(symbol: string): number[] {
  return Array.from({ length: 24 }, (_, hour) => centsAt(symbol, Date.now() - (23 - hour) * HOUR_MS) / 100);
}
