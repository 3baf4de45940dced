import type { RecentCapture } from "#contracts/snapshot";
import type { Addition } from "../context/overlay.ts";
import type { Turn } from "../turn/turn.ts";

const RECENT = 20;

export interface Capture {
  turn: Turn;
  /** What earlier turns added, and this one replays. */
  replayed: Addition[];
  sequence: number;
  at: number;
}

type Summary = Omit<RecentCapture, "captured_at"> & { at: number };

/** An agent's latest turn, by reference, and a few counts of those before it. Nothing is built until it is asked for. */
export class Captures {
  latest: Capture | undefined;
  private readonly earlier: Summary[] = [];

  add(turn: Turn, replayed: Addition[]): void {
    const { latest, earlier } = this;
    if (latest && earlier.push(summaryOf(latest)) === RECENT) earlier.shift();
    this.latest = { turn, replayed, sequence: (latest?.sequence ?? 0) + 1, at: Date.now() };
  }

  /** Oldest first. */
  recent(): RecentCapture[] {
    const summaries = this.latest ? [...this.earlier, summaryOf(this.latest)] : [];
    return summaries.map(({ at, ...counts }) => ({ ...counts, captured_at: new Date(at).toISOString() }));
  }
}

function summaryOf({ turn, sequence, at }: Capture): Summary {
  const counts = { memory: 0, blocks: 0, feed: 0, time: 0, notice: 0 };
  for (const { kind, blocks } of turn.context?.current ?? []) counts[kind] += blocks?.length ?? 1;
  const inputs = counts.memory + counts.blocks + counts.feed + counts.time;
  return {
    sequence,
    at,
    format: turn.dialect.name,
    requested_model: turn.requestedModel,
    chosen_ref: (turn.called?.candidate ?? turn.candidates[0])?.ref ?? "",
    managed_tool: turn.toolbox !== undefined,
    turn_count: turn.spend.calls,
    dynamic_inputs: inputs,
    context_blocks: counts.blocks,
    feed_blocks: counts.feed,
    memory_recall: counts.memory > 0,
    time_context: counts.time > 0,
    placement_count: inputs,
  };
}
