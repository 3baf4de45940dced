import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import Type, { type Static } from "typebox";
import { writeAtomically } from "#files/atomic";
import { readJson } from "#files/read";
import { tryToKeep } from "../agents/try-to-keep.ts";
import { advanced, type Cursors, formatCursors, parseCursors } from "./cursors.ts";

const CursorFile = Type.Object({
  version: Type.Literal(1),
  session_epoch: Type.Optional(Type.String()),
  advanced_at: Type.Optional(Type.String()),
  channels: Type.Record(Type.String(), Type.Object({ last_message_id: Type.String() })),
});

/** How far an agent has read its channels, in any of its conversations. Losing it only repeats messages. */
export class Bookmark {
  cursors: Cursors = new Map();
  /** The runner's name for its session, if it gives one. */
  epoch: string | undefined;
  /** When a cursor last moved. */
  advancedAt = 0;
  private readonly path: string | undefined;

  constructor(folder: string | undefined) {
    this.path = folder && join(folder, "cursor.json");
    this.withFile((path) => this.load(path));
  }

  commit(read: Cursors, epoch = this.epoch): void {
    const cursors = advanced(this.cursors, read);
    const hasMoved = formatCursors(cursors) !== formatCursors(this.cursors);
    if (!hasMoved && epoch === this.epoch) return;
    this.cursors = cursors;
    this.epoch = epoch;
    if (hasMoved) this.advancedAt = Date.now();
    this.withFile((path) => this.store(path));
  }

  private load(path: string): void {
    const file = readJson(CursorFile, path);
    const pairs = Object.entries(file?.channels ?? {}).map(([channel, at]) => `${channel}:${at.last_message_id}`);
    this.cursors = parseCursors(pairs.join(","));
    this.epoch = file?.session_epoch;
    this.advancedAt = Date.parse(file?.advanced_at ?? "") || 0;
  }

  private store(path: string): void {
    const file: Static<typeof CursorFile> = {
      version: 1,
      session_epoch: this.epoch,
      advanced_at: new Date(this.advancedAt).toISOString(),
      channels: Object.fromEntries([...this.cursors].map(([channel, id]) => [channel, { last_message_id: `${id}` }])),
    };
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeAtomically(path, `${JSON.stringify(file)}\n`, 0o600);
  }

  private withFile(act: (path: string) => void): void {
    const { path } = this;
    if (path) tryToKeep("channel cursors", () => act(path));
  }
}
