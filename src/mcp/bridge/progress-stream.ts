import type { JsonObject } from "#json/values";
import { messageOf } from "#text/errors";
import { ERROR_CODES, failure, type Outcome, reply } from "../stdio/json-rpc.ts";

/** Events that a slow client may leave unread before further progress is dropped. */
const BACKLOG = 256;

/** Answers a call as an event stream: its progress under the client's own token, and then its reply. */
export function streamProgress(
  id: unknown,
  progressToken: unknown,
  call: (onProgress: (params: JsonObject) => void) => Promise<Outcome>,
): Response {
  let isOpen = true;
  const source: Bun.UnderlyingSource<string> = {
    async start(stream) {
      const send = (message: JsonObject): void =>
        stream.enqueue(`event: message\ndata: ${JSON.stringify(message)}\n\n`);
      const outcome = await call((params) => {
        if (!isOpen || (stream.desiredSize ?? 0) <= 0) return;
        send({ jsonrpc: "2.0", method: "notifications/progress", params: { ...params, progressToken } });
      }).catch((error) => failure(ERROR_CODES.unavailable, messageOf(error)));
      if (!isOpen) return;
      send(reply(id, outcome));
      stream.close();
    },
    cancel() {
      isOpen = false;
    },
  };
  const headers = { "content-type": "text/event-stream", "cache-control": "no-cache" };
  return new Response(new ReadableStream(source, { highWaterMark: BACKLOG }), { headers });
}
