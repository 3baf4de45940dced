import { join } from "node:path";
import { Journal } from "#files/journal";
import { type JsonObject, objectOf, objectsIn, textOf } from "#json/values";
import { CacheShare } from "#serving/cache-share";
import { tryToKeep } from "../agents/try-to-keep.ts";
import { Message, type Role } from "../request/message.ts";
import type { MadeCall } from "../tools/duplicates.ts";

/** What we added to one turn of a conversation. */
export interface Addition {
  /** The conversation up to the reply. */
  key: number;
  /** The identity of the reply that it led to; 0 if that said nothing, or never came. */
  reply: number;
  /** When a turn that has not finished last ran a tool. */
  unfinishedAt?: number;
  /** The calls that such a turn has made. */
  calls?: MadeCall[];
  context?: Message;
  /** The mark of each section in `context`, by name. */
  sections?: Record<string, string>;
  hidden: Message[];
  /** Under the key of a response's id: the id of that turn's last round. `hidden` is then what it still lacks. */
  storedAs?: string;
}

const KEYS = new CacheShare({ own: 96, pool: 8192 });
const BYTES = new CacheShare({ own: 1024 * 1024, pool: 16 * 1024 * 1024 });
const KEPT = "added context";
/** Conversations that begin alike are told apart by the reply. */
const MAX_VARIANTS = 8;

/**
 * One agent's additions, kept across restarts so that they can be replayed byte for byte. Losing one costs only a cache
 * miss or a forgotten tool result.
 */
export class Overlay {
  /** Names the latest `claw memory forget` that has been honoured. */
  lastForget: string | undefined;
  /** Least recently used first. */
  private readonly byKey = new Map<number, Addition[]>();
  private readonly journal: Journal | undefined;
  private bytes = 0;

  constructor(folder: string | undefined) {
    KEYS.join();
    BYTES.join();
    const snapshot = (): string[] => [JSON.stringify({ lastForget: this.lastForget }), ...this.all().map(serialize)];
    this.journal = folder ? new Journal(join(folder, "overlay.jsonl"), 1, snapshot) : undefined;
    tryToKeep(KEPT, () => this.restore(this.journal?.read() ?? []));
  }

  /** Oldest first. */
  at(key: number): Addition[] | undefined {
    return this.byKey.get(key);
  }

  /** Marks a conversation's additions as in use. */
  touch(additions: Addition[]): void {
    for (const { key } of additions) {
      const variants = this.byKey.get(key);
      if (variants && this.byKey.delete(key)) this.byKey.set(key, variants);
    }
  }

  /** Replaces the addition with the same key and reply, and any unfinished one at that key. */
  save(addition: Addition): void {
    this.remember(addition);
    tryToKeep(KEPT, () => this.journal?.append(serialize(addition)));
  }

  /** Drops the context of these additions. Their hidden rounds stay. */
  dropContext(additions: Addition[]): void {
    for (const addition of additions.filter(({ context }) => context)) {
      this.strip(addition);
      tryToKeep(KEPT, () => this.journal?.append(serialize(addition)));
    }
  }

  /** Any injection could repeat a forgotten memory, so after each forget they all go, from the disk too. */
  honourForget(latest: string | undefined): void {
    if (latest === undefined || latest === this.lastForget) return;
    this.lastForget = latest;
    for (const addition of this.all()) this.strip(addition);
    tryToKeep(KEPT, () => this.journal?.rewrite());
  }

  /** The part of its allowance that is in use. */
  private get fullness(): number {
    return Math.max(this.byKey.size / KEYS.each, this.bytes / BYTES.each);
  }

  private all(): Addition[] {
    return [...this.byKey.values()].flat();
  }

  private strip(addition: Addition): void {
    this.bytes -= addition.context?.bytes.length ?? 0;
    addition.context = undefined;
    addition.sections = undefined;
  }

  private restore(records: JsonObject[]): void {
    for (const record of records) {
      if ("key" in record) this.remember(deserialize(record));
      else this.lastForget = textOf(record.lastForget) || undefined;
    }
  }

  private remember(addition: Addition): void {
    const others = this.take(addition.key).filter(
      ({ reply, unfinishedAt }) => reply !== addition.reply && !unfinishedAt,
    );
    const variants = [...others, addition].slice(-MAX_VARIANTS);
    this.byKey.set(addition.key, variants);
    this.bytes += sizeOf(variants);
    if (this.fullness > 1) this.shrink(addition.key);
  }

  /** Frees a quarter at once, since finding a map's first key gets slower with each one deleted before it. */
  private shrink(newest: number): void {
    for (const key of this.byKey.keys()) {
      if (key === newest || this.fullness <= 0.75) return;
      this.take(key);
    }
  }

  private take(key: number): Addition[] {
    const variants = this.byKey.get(key) ?? [];
    this.byKey.delete(key);
    this.bytes -= sizeOf(variants);
    return variants;
  }
}

function sizeOf(additions: Addition[]): number {
  let bytes = 0;
  for (const { context, hidden } of additions) {
    bytes += context?.bytes.length ?? 0;
    for (const message of hidden) bytes += message.bytes.length;
  }
  return bytes;
}

/** Messages are stored as text, so that they come back as the very same bytes. */
function serialize({ key, reply, unfinishedAt, calls, context, sections, hidden, storedAs }: Addition): string {
  const stored = ({ role, bytes }: Message): JsonObject => ({ role, json: bytes.toString() });
  return JSON.stringify({
    key,
    reply,
    unfinishedAt,
    calls,
    sections,
    context: context && stored(context),
    hidden: hidden.map(stored),
    storedAs,
  });
}

function deserialize(record: JsonObject): Addition {
  const message = ({ role, json }: JsonObject): Message =>
    new Message(Buffer.from(textOf(json)), { role: role as Role, text: "" });
  const context = record.context ? message(objectOf(record.context)) : undefined;
  return {
    ...(record as Partial<Addition>),
    key: Number(record.key),
    reply: Number(record.reply),
    context,
    hidden: objectsIn(record.hidden).map(message),
  };
}
