import { join } from "node:path";
import { Journal } from "#files/journal";
import { readHistory } from "#history/history-reader";
import type { JsonObject } from "#json/values";
import { type Amount, Timeline, toNanos } from "./timeline.ts";

const LEDGER_FILE = "ledger.jsonl";

export interface Hold extends Amount {
  id: number;
  at: number;
  isStored: boolean;
}

/**
 * What one agent has spent, and what its calls under way could still cost. A stored hold that was never settled
 * belongs to a call that a crash cut off, and is charged in full.
 */
export class Ledger {
  readonly spent = new Timeline();
  readonly held: Amount = { nanos: 0, requests: 0, unpriced: 0 };
  private readonly holds = new Set<Hold>();
  private readonly journal: Journal | undefined;
  private lastHoldId = 0;
  private settlement: PromiseWithResolvers<void> | undefined;

  /** With no ledger stored yet, it counts the turns that history has from the last `windowMs`. */
  static open(folder: string | undefined, windowMs: number | undefined): Ledger {
    const ledger = new Ledger(folder);
    const records = ledger.journal?.read();
    if (records) ledger.replay(records);
    else if (folder && windowMs) ledger.countHistory(folder, windowMs);
    return ledger;
  }

  private constructor(folder: string | undefined) {
    this.journal = folder ? new Journal(join(folder, LEDGER_FILE), 1, () => this.snapshot()) : undefined;
  }

  /** With `isStored`, it throws unless the hold is on disk. */
  hold(nanos: number, requests: number, isStored: boolean): Hold {
    const hold = { id: ++this.lastHoldId, at: Date.now(), nanos, requests, unpriced: 0, isStored };
    this.adjust(hold, 1);
    try {
      if (isStored) this.journal?.append(holdRecord(hold));
    } catch (error) {
      this.adjust(hold, -1);
      throw error;
    }
    return hold;
  }

  /** Frees a hold and charges what the call did cost. If this throws, only the disk is behind. */
  settle(hold: Hold, cost: Amount): void {
    const at = Date.now();
    const isCharged = cost.nanos > 0 || cost.requests > 0;
    this.adjust(hold, -1);
    if (isCharged) this.spent.add(at, cost);
    this.settlement?.resolve();
    this.settlement = undefined;
    if (isCharged || hold.isStored)
      this.journal?.append(chargeRecord(at, cost, hold.isStored ? `,"settles":${hold.id}` : ""));
  }

  nextSettlement(): Promise<void> {
    this.settlement ??= Promise.withResolvers();
    return this.settlement.promise;
  }

  private adjust(hold: Hold, sign: 1 | -1): void {
    if (sign > 0) this.holds.add(hold);
    else this.holds.delete(hold);
    this.held.nanos += sign * hold.nanos;
    this.held.requests += sign * hold.requests;
  }

  private snapshot(): string[] {
    const charges = this.spent.compact(Date.now()).map((charge) => chargeRecord(charge.at, charge));
    return [...charges, ...[...this.holds].filter((hold) => hold.isStored).map(holdRecord)];
  }

  private replay(records: JsonObject[]): void {
    const settled = new Set(records.map((record) => record.settles));
    const charges = records.filter((record) => record.hold === undefined || !settled.has(record.hold));
    for (const { at, nanos, requests, unpriced = 0 } of charges.sort((a, b) => Number(a.at) - Number(b.at))) {
      const charge = { nanos: Number(nanos), requests: Number(requests), unpriced: Number(unpriced) };
      if (!(Number(at) >= 0 && charge.nanos >= 0 && charge.requests >= 0))
        throw new Error(`${LEDGER_FILE} holds a charge that makes no sense`);
      this.spent.add(Number(at), charge);
    }
  }

  private countHistory(folder: string, windowMs: number): void {
    for (const { time, facts } of readHistory(folder, { after: Date.now() - windowMs })) {
      const usd = facts.usage?.reported_cost_usd;
      this.spent.add(Math.floor(time), { nanos: toNanos(usd ?? 0), requests: 1, unpriced: usd === undefined ? 1 : 0 });
    }
  }
}

function holdRecord({ id, at, nanos, requests }: Hold): string {
  return `{"hold":${id},"at":${at},"nanos":${nanos},"requests":${requests}}`;
}

function chargeRecord(at: number, { nanos, requests, unpriced }: Amount, more = ""): string {
  return `{"at":${at},"nanos":${nanos},"requests":${requests}${unpriced ? `,"unpriced":${unpriced}` : ""}${more}}`;
}
