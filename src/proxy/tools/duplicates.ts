import type { TracedCall } from "#contracts/history";
import { isObject } from "#contracts/json";
import { isExactNumber } from "#json/exact";
import { type Envelope, failed } from "./envelope.ts";

export interface Repeat {
  result: Envelope;
  trace: Pick<TracedCall, "duplicate" | "duplicate_of_round" | "duplicate_count" | "duplicate_streak" | "policy">;
  streak: number;
}

/** The calls made in one turn, so that none is run twice. */
export class Duplicates {
  private readonly policy: string;
  private readonly made = new Map<string, { round: number; result: Envelope; repeats: number }>();
  private lastKey = "";
  private streak = 0;

  constructor(policy: string) {
    this.policy = policy;
  }

  /** The answer to a call that was made before; undefined for a new one. */
  repeatOf(key: string): Repeat | undefined {
    const first = this.made.get(key);
    const isConsecutive = key === this.lastKey;
    this.lastKey = key;
    this.streak = first ? (isConsecutive ? this.streak : 0) + 1 : 0;
    if (!first) return undefined;
    const { policy, streak } = this;
    const refusal = failed(
      "duplicate_tool_call",
      `This call was already made in round ${first.round}. Use that result.`,
      409,
    );
    return {
      result: policy === "reject" ? refusal : first.result,
      trace: {
        duplicate: true,
        duplicate_of_round: first.round,
        duplicate_count: ++first.repeats,
        duplicate_streak: streak,
        policy,
      },
      streak,
    };
  }

  remember(key: string, round: number, result: Envelope): void {
    this.made.set(key, { round, result, repeats: 0 });
  }
}

/** Equal for the same tool and the same arguments, in whatever order their keys came. */
export function keyOf(toolName: string, args: unknown): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value) && !isExactNumber(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return `${toolName} ${JSON.stringify(args, sorted)}`;
}
