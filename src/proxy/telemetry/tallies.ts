import type { AuditDetails, AuditType } from "#contracts/audit";

/** The upper ends of the buckets for a turn's duration. */
export const DURATION_BOUNDS_MS = [100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 120_000, 300_000];
/** An agent has a say in some label values, and must not be able to make series without end. */
const MOST_VALUES = 128;
const OTHER = "(other)";

/** Counts by the value of one label. */
export class Tally {
  readonly counts = new Map<unknown, number>();

  add(value: unknown, count = 1): void {
    const soFar = this.counts.get(value);
    if (soFar === undefined && this.counts.size >= MOST_VALUES && value !== OTHER) this.add(OTHER, count);
    else this.counts.set(value, (soFar ?? 0) + count);
  }
}

/** Plain counts of one agent's audit events. They become metrics only when someone asks. */
export class Tallies {
  readonly turnsByStatus = new Tally();
  /** By the index of the first bound that a turn did not pass, or -1. */
  readonly turnsByDuration = new Tally();
  readonly interventions = new Tally();
  readonly toolCalls = new Tally();
  readonly toolErrors = new Tally();
  readonly approvals = new Tally();
  readonly egress = new Tally();
  readonly feedErrors = new Tally();
  readonly memoryErrors = new Tally();
  readonly failovers = new Tally();
  turnMs = 0;

  note(type: AuditType, event: AuditDetails): void {
    if (type === "response" || type === "error") this.noteTurn(event);
    else if (type === "tool_call") this.noteToolCall(event);
    else if (type === "intervention") this.interventions.add(event.intervention?.split(":", 1)[0]);
    else if (type === "failover") this.failovers.add(event.from_provider);
    else if (type === "egress") this.egress.add(event.decision, Number(event.count));
    else if (type === "approval" && event.decided_by) this.approvals.add(event.approval_status);
    else if (type === "feed_fetch" && event.error) this.feedErrors.add(event.feed_name);
    else if (type === "memory_op" && event.error) this.memoryErrors.add(event.memory_op);
  }

  private noteTurn({ status_code, latency_ms = 0 }: AuditDetails): void {
    this.turnsByStatus.add(status_code);
    this.turnsByDuration.add(DURATION_BOUNDS_MS.findIndex((bound) => latency_ms <= bound));
    this.turnMs += latency_ms;
  }

  private noteToolCall({ tool_name, tool_service, error }: AuditDetails): void {
    // A call with no service was to a name that the model chose.
    const tool = tool_service ? tool_name : OTHER;
    this.toolCalls.add(tool);
    if (error) this.toolErrors.add(tool);
  }
}
