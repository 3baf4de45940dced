import type { Message } from "../message.ts";
import { Pack, type Position, type Sieve } from "./pack.ts";

/** Also how many of the newest messages are never packed: feeds show those, and each poll reads them again. */
const PACK_SIZE = 100;

/** One channel's messages, oldest first. The older ones are kept in packs. */
export class MessageList {
  private readonly packs: Pack[] = [];
  private recent: Message[] = [];
  private packedCount = 0;

  get length(): number {
    return this.packedCount + this.recent.length;
  }

  get oldest(): Position | undefined {
    return this.packs[0]?.first ?? this.recent[0];
  }

  get newest(): Position | undefined {
    return this.recent.at(-1) ?? this.packs.at(-1)?.last;
  }

  /** From the index `start` up to, and without, `end`. */
  slice(start: number, end = this.length): Message[] {
    return this.runs(start, end).flatMap((read) => read());
  }

  latest(count: number): Message[] {
    return this.slice(this.length - count);
  }

  /** A slice in runs, each of which is unpacked only when it is read. */
  runs(start: number, end: number): ((sieve?: Sieve) => Message[])[] {
    let offset = 0;
    return [...this.packs, this.recent].flatMap((run) => {
      const [from, to] = [Math.max(0, start - offset), Math.min(run.length, end - offset)];
      offset += run.length;
      return from < to ? (sieve?: Sieve) => (run instanceof Pack ? run.open(sieve) : run).slice(from, to) : [];
    });
  }

  /** The index of the first message that `isPast` holds for. It must hold for all that follow. */
  firstIndex(isPast: (position: Position) => boolean): number {
    let offset = 0;
    for (const pack of this.packs) {
      if (isPast(pack.last)) return offset + (isPast(pack.first) ? 0 : pack.open().findIndex(isPast));
      offset += pack.length;
    }
    const index = this.recent.findIndex(isPast);
    return index < 0 ? this.length : offset + index;
  }

  prepend(older: Message[]): void {
    if (older.length === 0) return;
    if (this.packs.length === 0) this.setRecent(older.concat(this.recent));
    else {
      this.packs.unshift(new Pack(older));
      this.packedCount += older.length;
    }
  }

  /** Puts `latest` in the place of all from the index `start` on. */
  replaceFrom(start: number, latest: Message[]): void {
    while (this.packedCount > start) {
      const unpacked = this.packs.pop()?.open() ?? [];
      this.packedCount -= unpacked.length;
      this.recent = [...unpacked, ...this.recent];
    }
    this.setRecent(this.recent.slice(0, start - this.packedCount).concat(latest));
  }

  dropOldest(count: number): void {
    let left = count;
    for (let pack = this.packs[0]; pack && left > 0; pack = this.packs[0]) {
      const dropped = Math.min(left, pack.length);
      if (dropped === pack.length) this.packs.shift();
      else this.packs[0] = new Pack(pack.open().slice(dropped));
      this.packedCount -= dropped;
      left -= dropped;
    }
    this.recent.splice(0, left);
  }

  private setRecent(messages: Message[]): void {
    this.recent = messages;
    while (this.recent.length >= 2 * PACK_SIZE) {
      this.packs.push(new Pack(this.recent.splice(0, PACK_SIZE)));
      this.packedCount += PACK_SIZE;
    }
  }
}
