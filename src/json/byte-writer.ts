const USUAL_BYTES = 64 * 1024;
const SHORT_TEXT = 32;

/** Joins text and bytes in one reused buffer, and knows the offset of each part. */
export class ByteWriter {
  length = 0;
  private buffer = Buffer.allocUnsafeSlow(USUAL_BYTES);

  text(text: string): void {
    this.reserve(text.length * 3);
    const { buffer } = this;
    // For a few ASCII characters, a loop is cheaper than a call into the runtime.
    let ascii = 0;
    while (ascii < text.length && text.length <= SHORT_TEXT && text.charCodeAt(ascii) < 0x80) {
      buffer[this.length + ascii] = text.charCodeAt(ascii++);
    }
    this.length += ascii === text.length ? ascii : buffer.write(text, this.length);
  }

  bytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** What was written from `start` on. It is valid until the next write. */
  view(start = 0): Buffer {
    return this.buffer.subarray(start, this.length);
  }

  clear(): void {
    this.length = 0;
    if (this.buffer.length > USUAL_BYTES) this.buffer = Buffer.allocUnsafeSlow(USUAL_BYTES);
  }

  private reserve(more: number): void {
    if (this.length + more <= this.buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(this.length + more + USUAL_BYTES, this.buffer.length * 2));
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
  }
}
