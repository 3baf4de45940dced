import type { Socket } from "node:net";

/** A read this large means that more is waiting. */
const BULK_BYTES = 32 * 1024;

/** Sockets in the middle of a transfer, waiting to be read again. */
const queue: Socket[] = [];

/**
 * Like `pipe`, but transfers take turns, at one read between them all for each pass of the event loop. Left to itself
 * a fast download is read for milliseconds on end, and every step of every model call waits for it.
 */
export function passOn(from: Socket, to: Socket): void {
  if (from.readableEnded) to.end();
  from.on("end", () => to.end());
  from.on("data", (bytes: Buffer) => {
    const hasRoom = to.write(bytes);
    if (hasRoom && bytes.length < BULK_BYTES) return;
    from.pause();
    if (hasRoom) awaitTurn(from);
    else to.once("drain", () => awaitTurn(from));
  });
  from.resume();
}

function awaitTurn(socket: Socket): void {
  if (queue.push(socket) === 1) setImmediate(giveTurn);
}

function giveTurn(): void {
  const socket = queue.shift();
  if (queue.length > 0) setImmediate(giveTurn);
  socket?.resume();
}
