import { closeSync, fstatSync, mkdirSync, openSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

const RECHECK_MS = 1000;

/** A private file that one process appends to. Writes are synchronous, so they survive that process being killed. */
export class AppendFile {
  readonly path: string;
  /** Bytes in the file, which is the offset of the next write. */
  size = 0;
  private descriptor: number | undefined;
  private inode = 0;
  private checkedAt = 0;

  constructor(path: string) {
    this.path = path;
  }

  /**
   * Call before writing. It returns true when it opened the file anew: at first, after a failed write, or because
   * someone moved, deleted or cut the file, after which writes would vanish or land at unknown offsets.
   */
  open(): boolean {
    if (this.descriptor !== undefined && this.isUntouched()) return false;
    this.close();
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    this.descriptor = openSync(this.path, "a", 0o600);
    ({ size: this.size, ino: this.inode } = fstatSync(this.descriptor));
    return true;
  }

  write(content: string | Uint8Array): void {
    if (this.descriptor === undefined) throw new Error(`${this.path} is not open`);
    try {
      writeFileSync(this.descriptor, content);
      this.size += Buffer.byteLength(content);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private isUntouched(): boolean {
    const now = performance.now();
    if (now - this.checkedAt < RECHECK_MS) return true;
    this.checkedAt = now;
    const onDisk = statSync(this.path, { throwIfNoEntry: false });
    return onDisk?.ino === this.inode && onDisk.size === this.size;
  }
}
