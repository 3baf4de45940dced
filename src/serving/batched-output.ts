const FLUSH_MS = 10;

/** Gathers lines for standard output, so that a busy server makes one write for many. */
export class BatchedOutput {
  private waiting = "";

  write(line: string): void {
    if (this.waiting === "") setTimeout(() => this.flush(), FLUSH_MS);
    this.waiting += line;
  }

  flush(): Promise<unknown> {
    const text = this.waiting;
    this.waiting = "";
    return new Promise((resolve) => process.stdout.write(text, resolve));
  }
}
