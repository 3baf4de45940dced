import { centsAt, dollars, Refusal } from "./market.ts";

const OPENING_CENTS = 10_000_000;
const LARGEST_ORDER_CENTS = 1_000_000;

export interface Order {
  symbol: string;
  side: "buy" | "sell";
  shares: number;
  reason: string;
}

interface Fill extends Order {
  trader: string;
  price: number;
  at: string;
}

/** The desk's account. The limits that matter are held here, where no agent can argue with them. */
export class Book {
  cents = OPENING_CENTS;
  readonly holdings = new Map<string, number>();
  readonly fills: Fill[] = [];

  place(trader: string, { symbol, side, shares, reason }: Order): Fill {
    if (!["buy", "sell"].includes(side) || !Number.isInteger(shares) || shares < 1) {
      throw new Refusal("an order is to buy or to sell a whole number of shares");
    }
    const price = centsAt(symbol, Date.now());
    const bought = side === "buy" ? shares : -shares;
    const held = this.holdings.get(symbol) ?? 0;
    if (shares * price > LARGEST_ORDER_CENTS) throw new Refusal(`no order may pass ${dollars(LARGEST_ORDER_CENTS)}`);
    if (bought * price > this.cents) throw new Refusal(`the desk has only ${dollars(this.cents)}`);
    if (held + bought < 0) throw new Refusal(`the desk holds only ${held} ${symbol}`);

    this.cents -= bought * price;
    this.holdings.set(symbol, held + bought);
    const fill = { trader, symbol, side, shares, reason, price: price / 100, at: new Date().toISOString() };
    this.fills.push(fill);
    return fill;
  }
}
