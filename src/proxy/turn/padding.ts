/** Keeps a client waiting for one whole JSON response, by sending the white space that JSON may begin with. */
export class Padding {
  private readonly timer: Timer;
  private body: ReadableStreamDefaultController | undefined;
  private isCanceled = false;

  constructor(everyMs: number, respond: (response: Response) => void) {
    this.timer = setInterval(() => {
      if (!this.body) respond(this.open());
      this.body?.enqueue("\n");
    }, everyMs);
  }

  /** Ends the response with `json`. If it has not begun, the answer can still go out in the usual way. */
  end(json: string | Buffer): void {
    clearInterval(this.timer);
    if (this.isCanceled) return;
    this.body?.enqueue(json);
    this.body?.close();
  }

  /** Once status 200 has gone out, only a broken connection keeps an error from passing for an answer. */
  breakOff(): void {
    clearInterval(this.timer);
    this.body?.error("the turn failed after its response had begun");
  }

  private open(): Response {
    const stream = new ReadableStream({
      start: (controller) => {
        this.body = controller;
      },
      cancel: () => {
        this.isCanceled = true;
        clearInterval(this.timer);
      },
    });
    return new Response(stream, { headers: { "content-type": "application/json" } });
  }
}
