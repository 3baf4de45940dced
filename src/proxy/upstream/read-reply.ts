import { StringDecoder } from "node:string_decoder";
import { parseExactObject } from "#json/exact";
import type { JsonObject } from "#json/values";
import type { Assembler, Dialect, StreamRelay } from "../dialects/dialect.ts";
import type { Turn } from "../turn/turn.ts";
import { EventReader } from "./event-reader.ts";
import type { Exchange } from "./exchange.ts";
import { reportedFailure, Unavailable } from "./failures.ts";

export async function readWhole(exchange: Exchange, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  await exchange.read((chunk) => {
    size += chunk.length;
    if (size > limit) throw tooLong(limit);
    chunks.push(chunk);
    return false;
  });
  return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
}

/** A status of 200 is not success: the body has to say so. */
export function parseReply(body: Buffer, { replies }: Dialect): JsonObject {
  const reply = parseExactObject(body.toString());
  if (!reply) throw new Unavailable(502, "response_read_error", "the provider's reply is not a JSON object");
  const failure = replies.failureIn(reply);
  if (failure) throw reportedFailure(failure, "response_read_error");
  return reply;
}

/** Passes a provider's events to the client as they come, and returns the reply that they add up to. */
export async function relayStream(
  turn: Turn,
  relay: StreamRelay,
  exchange: Exchange,
  assembler: Assembler,
): Promise<JsonObject> {
  const { client, dialect, proxy } = turn;
  const { maxReplyBytes, timeouts } = proxy.settings;
  const decoder = new StringDecoder();
  const events = new EventReader(dialect.replies, assembler, relay);
  let size = 0;

  const take = (chunk: Buffer): boolean => {
    if (size === 0) exchange.limit({ ms: timeouts.idleMs, isIdle: true, error: () => wentSilent(turn) });
    size += chunk.length;
    if (size > maxReplyBytes) throw tooLong(maxReplyBytes);
    try {
      events.feed(decoder.write(chunk));
    } finally {
      // What came before a failure in the same chunk is still the model's.
      const output = events.take();
      const congestion = output && client.write(output);
      if (congestion) exchange.pauseUntil(congestion);
    }
    return events.isDone;
  };
  relay.startRound();
  await exchange.read(take).finally(() => events.catchUp());

  const reply = assembler.reply();
  if (!assembler.isWhole(events.isDone))
    throw new Unavailable(502, "stream_read_error", "the provider's stream ended early");
  return reply;
}

function tooLong(limit: number): Unavailable {
  return new Unavailable(
    502,
    "response_read_error",
    `the provider's reply is over ${limit} bytes (CLLAMA_MAX_REPLY_BYTES)`,
  );
}

function wentSilent({ client, proxy }: Turn): Unavailable {
  const who = client.isCongested ? "the client read nothing" : "the provider sent nothing";
  return new Unavailable(
    502,
    "stream_read_error",
    `${who} for ${proxy.settings.timeouts.idleMs} ms (CLLAMA_STREAM_IDLE_TIMEOUT_MS)`,
  );
}
