import { countFlag, durationFlag } from "#command-line/flag-values";
import { AGENT_ID, type AgentMetadata, type Budget, type ModelPrice } from "#contracts/agent-files";
import { splitRef } from "#contracts/providers";
import { UserError } from "#diagnostics/user-error";
import { hasPrice } from "#prices/catalog";
import { commaList } from "#serving/environment";

export interface RunOptions {
  command: string[];
  name: string;
  /** The first is the default, and the rest are its fallbacks. */
  models: string[];
  budget: Budget | undefined;
  prices: AgentMetadata["prices"];
  hasDashboard: boolean;
}

type Flags = Partial<Record<"model" | "limit-usd" | "max-requests" | "window" | "price" | "name", string>> & {
  dashboard?: boolean;
};

export function runOptions(flags: Flags, command: string[]): RunOptions {
  const { name = "run" } = flags;
  const models = commaList(flags.model);
  const unprefixed = models.find((ref) => !splitRef(ref));
  if (!AGENT_ID.test(name)) throw new UserError(`--name is "${name}"`, "use letters, digits, `-`, `_` and `.`");
  if (unprefixed)
    throw new UserError(
      `--model "${unprefixed}" names no provider`,
      "write it as provider/model, such as openai/gpt-4o",
    );

  const budget = budgetOf(flags);
  const price = priceOf(flags.price, models);
  const unpriced = budget?.limit_usd && models.slice(price ? 1 : 0).find((ref) => !hasPrice(ref));
  if (unpriced)
    throw new UserError(
      `"${unpriced}" has no known price, so --limit-usd cannot hold`,
      "name it first and give --price IN,OUT, or use --max-requests",
    );
  const prices = price && { [String(models[0])]: price };
  return { command, name, models, budget, prices, hasDashboard: flags.dashboard === true };
}

function budgetOf({ "limit-usd": dollars, "max-requests": requests, window }: Flags): Budget | undefined {
  if (dollars === undefined && requests === undefined) {
    if (window) throw new UserError("--window has no cap to apply to", "add --limit-usd or --max-requests");
    return undefined;
  }
  const limit_usd = dollars === undefined ? undefined : amountOf(dollars);
  if (limit_usd !== undefined && !(limit_usd > 0))
    throw new UserError(`--limit-usd is "${dollars}"`, "give an amount above 0, such as 2.50");
  if (window !== undefined) durationFlag("window", window);
  return { limit_usd, max_requests: countFlag("max-requests", requests, 1), window: window ?? "24h" };
}

function priceOf(text: string | undefined, models: string[]): ModelPrice | undefined {
  if (text === undefined) return undefined;
  if (models.length === 0) throw new UserError("--price has no model to apply to", "add --model");
  const [input = Number.NaN, output = Number.NaN, surplus] = commaList(text).map(amountOf);
  if (input >= 0 && output >= 0 && surplus === undefined) return { input, output };
  throw new UserError(`--price is "${text}"`, "give dollars per million input and output tokens, such as 3,15");
}

function amountOf(text: string): number {
  return /^\$?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text.replace("$", "")) : Number.NaN;
}
