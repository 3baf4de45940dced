// A client retries a turn that failed, hung or died with the proxy. The retry goes on from the tools that have run.

import type { JsonObject } from "#json/values";
import type { Addition } from "../context/overlay.ts";
import { type ToolResult, toMessage } from "../dialects/dialect.ts";
import type { Message } from "../request/message.ts";
import type { Turn } from "../turn/turn.ts";
import { keyOf, type MadeCall } from "./duplicates.ts";
import { failed } from "./envelope.ts";
import type { Step } from "./plan-round.ts";

/** For this long, the same request again is a retry of a turn that failed, and not a new turn that begins alike. */
const RETRY_WITHIN_MS = 10 * 60_000;
const INTERRUPTED = JSON.stringify(
  failed("canceled", "The proxy stopped during this call, which may have taken effect. Check before you act on that."),
);
const NEVER_APPROVED = JSON.stringify(
  failed("approval_denied", "The proxy stopped before the approval that this call waited for. It was not run.", 403),
);

export interface RoundSoFar {
  reply: JsonObject;
  steps: Step[];
  /** Of the first steps. */
  results: ToolResult[];
  /** The latest step that a person let through. */
  approved?: Step;
}

/** The turns still under way, by the calls in their latest checkpoint. */
const underWay = new WeakMap<MadeCall[], { turn: Turn; ended: Promise<void> }>();

/** Keeps a turn's progress where a retry will find it. */
export class Checkpoints implements Disposable {
  private readonly turn: Turn;
  private readonly ending = Promise.withResolvers<void>();
  private latest: MadeCall[] = [];

  constructor(turn: Turn) {
    this.turn = turn;
  }

  /**
   * Saves the round as it will stand if the proxy dies before the next checkpoint. By then its calls may have run, up
   * to the first that still needs approval.
   */
  duringRound({ reply, steps, results, approved }: RoundSoFar, made: MadeCall[]): void {
    const { dialect, hidden, trace } = this.turn;
    if (steps.every(({ refusal }) => refusal)) return;
    const left = steps.slice(results.length);
    const gate = left.findIndex((step) => step.tool?.approval && step !== approved);
    const running = gate < 0 ? left : left.slice(0, gate);
    const lost = left.map(({ call }, at) => ({
      call,
      content: at < running.length ? INTERRUPTED : NEVER_APPROVED,
      isError: true,
    }));
    const messages = dialect.replies.hiddenRound(reply, [...results, ...lost]).map((one) => toMessage(one, dialect));
    const round = trace.length + 1;
    const pending = running.map(({ tool, args }) => ({
      key: keyOf(tool?.name ?? "", args),
      round,
      result: INTERRUPTED,
    }));
    // A call that is in both lists has a known result, and the later entry wins.
    this.save([...hidden, ...messages], [...pending, ...made]);
  }

  afterRound(made: MadeCall[]): void {
    this.save([...this.turn.hidden], made);
  }

  [Symbol.dispose](): void {
    underWay.delete(this.latest);
    this.ending.resolve();
  }

  private save(hidden: Message[], calls: MadeCall[]): void {
    this.latest = calls;
    underWay.set(calls, { turn: this.turn, ended: this.ending.promise });
    this.turn.keepProgress?.({ hidden, calls, unfinishedAt: Date.now() });
  }
}

/** The progress of the turn that this one retries; undefined if it retries none. */
export function resumed(turn: Turn, key: number): Addition | Promise<Addition> | undefined {
  const addition = unfinishedAt(turn, key);
  if (!addition) return undefined;
  const earlier = addition.calls && underWay.get(addition.calls);
  // Its client is still waiting, so this is another conversation.
  if (earlier && !earlier.turn.isStopped) return undefined;
  turn.intervene("managed_turn_resumed");
  // A tool outlives the client that gave up on it, and the retry should have its result.
  return earlier ? earlier.ended.then(() => unfinishedAt(turn, key) ?? addition) : addition;
}

function unfinishedAt({ agent }: Turn, key: number): Addition | undefined {
  return agent.overlay.at(key)?.find(({ unfinishedAt = 0 }) => Date.now() - unfinishedAt < RETRY_WITHIN_MS);
}
