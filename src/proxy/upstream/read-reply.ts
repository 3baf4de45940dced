import { StringDecoder } from "node:string_decoder";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { isObject, type JsonObject, parseObject } from "#contracts/json";
import { parseExact } from "#json/exact";
import type { Assembler, Dialect, Failure, StreamRelay } from "../dialects/dialect.ts";
import type { Turn } from "../turn/turn.ts";
import type { Exchange } from "./exchange.ts";
import { Unavailable } from "./failures.ts";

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
  let reply: unknown;
  try {
    reply = parseExact(body.toString());
  } catch {
    reply = undefined;
  }
  if (!isObject(reply)) throw new Unavailable(502, "response_read_error", "the provider's reply is not a JSON object");
  const failure = replies.failureIn(reply);
  if (failure) throw reported(failure, "response_read_error");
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
  let output = "";
  let size = 0;
  let isDone = false;

  const onEvent = ({ event: name, data: text }: EventSourceMessage): void => {
    if (isDone) return;
    isDone = text === "[DONE]";
    const data = isDone ? undefined : parseObject(text);
    if (!data) {
      if (isDone || name === "ping" || text.trim() === "") return;
      throw new Unavailable(502, "stream_read_error", "the provider sent an event that is not a JSON object");
    }
    const failure = dialect.replies.failureIn(name === "error" && !data.error ? { error: data } : data);
    if (failure) throw reported(failure, "stream_read_error");
    assembler.add(data);
    isDone = assembler.hasEnded;
    output += relay.pass({ name, text, data });
  };

  const parser = createParser({ onEvent });
  relay.startRound();
  await exchange.read((chunk) => {
    if (size === 0) exchange.limit({ ms: timeouts.idleMs, isIdle: true, error: () => wentSilent(turn) });
    size += chunk.length;
    if (size > maxReplyBytes) throw tooLong(maxReplyBytes);
    try {
      parser.feed(decoder.write(chunk));
    } finally {
      // What came before a failure in the same chunk is still the model's.
      const congestion = output && client.write(output);
      if (congestion) exchange.pauseUntil(congestion);
      output = "";
    }
    return isDone;
  });

  const reply = assembler.reply();
  if (!assembler.isWhole(isDone)) throw new Unavailable(502, "stream_read_error", "the provider's stream ended early");
  return reply;
}

function reported({ type, message }: Failure, reason: string): Unavailable {
  return new Unavailable(502, reason, message, { type });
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
