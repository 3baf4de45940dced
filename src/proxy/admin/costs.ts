import { join } from "node:path";
import Type, { type Static } from "typebox";
import { Journal } from "#files/journal";
import { checked } from "#json/checked";
import { tryToKeep } from "../agents/try-to-keep.ts";
import type { Charge } from "../budget/charge.ts";
import type { Candidate } from "../routing/candidates.ts";

const COSTS_FILE = "costs.jsonl";
const KEPT = "cost totals";
const FLUSH_MS = 1000;
/** An agent with no model policy can make up names without end. */
const MAX_MODELS = 256;
const OTHER_MODELS = "(other)";

const ModelCosts = Type.Object({
  provider: Type.String(),
  model: Type.String(),
  requests: Type.Number(),
  unpriced: Type.Number(),
  input: Type.Number(),
  output: Type.Number(),
  cached: Type.Number(),
  nanos: Type.Number(),
});
export type ModelCosts = Static<typeof ModelCosts>;

/** One agent's totals by model, since its first call. They decide nothing, so they are stored only once a second. */
export class Costs {
  private readonly byModel = new Map<string, ModelCosts>();
  private readonly changed = new Set<ModelCosts>();
  private readonly journal: Journal | undefined;

  constructor(folder: string | undefined) {
    const snapshot = (): string[] => this.rows().map((row) => JSON.stringify(row));
    this.journal = folder ? new Journal(join(folder, COSTS_FILE), 1, snapshot) : undefined;
    tryToKeep(KEPT, () => {
      for (const record of this.journal?.read() ?? []) this.put(checked(ModelCosts, record, COSTS_FILE));
    });
  }

  rows(): ModelCosts[] {
    return [...this.byModel.values()];
  }

  add({ provider, model }: Candidate, { input, output, cached, nanos }: Charge): void {
    const row = this.rowFor(provider.name, model);
    row.requests++;
    row.input += input;
    row.output += output;
    row.cached += cached;
    if (nanos === undefined) row.unpriced++;
    else row.nanos += nanos;
    if (this.changed.size === 0) setTimeout(() => this.flush(), FLUSH_MS).unref();
    this.changed.add(row);
  }

  flush(): void {
    for (const row of this.changed) tryToKeep(KEPT, () => this.journal?.append(JSON.stringify(row)));
    this.changed.clear();
  }

  private rowFor(provider: string, model: string): ModelCosts {
    const known = this.byModel.get(`${provider}/${model}`);
    if (known) return known;
    if (this.byModel.size >= MAX_MODELS && model !== OTHER_MODELS) return this.rowFor(provider, OTHER_MODELS);
    return this.put({ provider, model, requests: 0, unpriced: 0, input: 0, output: 0, cached: 0, nanos: 0 });
  }

  private put(row: ModelCosts): ModelCosts {
    this.byModel.set(`${row.provider}/${row.model}`, row);
    return row;
  }
}
