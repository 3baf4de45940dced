import { messageOf } from "#text/errors";
import type { Change } from "../channel.ts";
import { handleOf } from "../message.ts";
import { type ChannelMemory, MemoryRefusal } from "./channel-memory.ts";

const MAX_WAITING = 250_000;
/** The service will never take that message, and the ones behind it must not wait for ever. */
const FINAL_STATUSES = [400, 409, 413, 422];

/** Changes on their way to channel memory. They wait out its downtime, and reading Discord never waits for them. */
export class Outbox {
  /** Why the latest delivery failed. */
  problem: string | undefined;
  private readonly memory: ChannelMemory;
  private readonly retryMs: number;
  /** Each message's latest change, by its handle. */
  private readonly waiting = new Map<string, Change>();
  private isDelivering = false;

  constructor(memory: ChannelMemory, retryMs: number) {
    this.memory = memory;
    this.retryMs = retryMs;
  }

  add(changes: Change[]): void {
    if (!this.memory.can("ingest")) return;
    for (const change of changes) this.waiting.set(handleOf(change.message), change);
    for (const handle of this.waiting.keys()) {
      if (this.waiting.size <= MAX_WAITING) break;
      this.waiting.delete(handle);
      console.error(`claw-wall: ${handle} waited too long for channel memory, and is dropped`);
    }
    if (!this.isDelivering) void this.deliverAll();
  }

  private async deliverAll(): Promise<void> {
    this.isDelivering = true;
    // A map's iterator also reaches what is added behind it.
    for (const [handle, change] of this.waiting) {
      this.waiting.delete(handle);
      while (!(await this.deliver(change))) await Bun.sleep(this.retryMs);
    }
    this.isDelivering = false;
  }

  /** False if it is worth another try. */
  private async deliver(change: Change): Promise<boolean> {
    try {
      await this.memory.ingest(change);
    } catch (error) {
      if (!(error instanceof MemoryRefusal && FINAL_STATUSES.includes(error.status))) {
        this.problem = messageOf(error);
        return false;
      }
      console.error(`claw-wall: channel memory refused ${handleOf(change.message)}: ${error.message}`);
    }
    this.problem = undefined;
    return true;
  }
}
