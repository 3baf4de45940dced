import { joinBatch } from "#serving/batch";
import { readBody } from "#serving/body";
import { discard } from "#serving/discard";
import { badRequest, ProxyError } from "../proxy-error.ts";
import { hangUp } from "../upstream/failures.ts";
import { stopIfBarred } from "./stop-if-barred.ts";
import type { Stage, Turn } from "./turn.ts";

const MAX_MODEL_LENGTH = 256;
/** What a turn holds beside its request, such as two connections. */
const BYTES_PER_TURN = 64 * 1024;

export const readRequest: Stage = async (turn, next) => {
  const { http, proxy, agent, dialect, endpoint } = turn;
  const limit = proxy.settings.maxRequestBytes;
  if ((http.headers.get("content-encoding") ?? "identity") !== "identity") {
    throw new ProxyError(415, "compressed_body", "the request is compressed: send it as plain JSON");
  }
  const body = await readBody(http, limit, (bytes) => reserve(turn, bytes)).catch((error) =>
    Promise.reject(error instanceof ProxyError ? error : hangUp()),
  );
  if (!body)
    throw new ProxyError(413, "request_too_large", `the request is over ${limit} bytes (CLLAMA_MAX_REQUEST_BYTES)`);

  turn.client.waitWithoutLimit();
  await joinBatch();
  adoptLiveConfig(turn);
  turn.original = proxy.recentRequests.parse(`${agent.id} ${dialect.name}`, body, dialect.requests);
  discard(body);
  turn.request = turn.original.copy();
  readModel(turn);
  if (endpoint.kind === "conversation") readConversation(turn);
  return next(turn);
};

function reserve(turn: Turn, bodyBytes: number): void {
  const bytes = bodyBytes + (turn.reservedBytes === 0 ? BYTES_PER_TURN : 0);
  turn.agent.load.reserve(bytes, turn.reservedBytes);
  turn.reservedBytes += bytes;
}

/** An agent could otherwise begin many requests, and finish them after its limits had been tightened. */
function adoptLiveConfig(turn: Turn): void {
  stopIfBarred(turn);
  turn.throwIfStopped();
  turn.config = turn.agent.config;
  turn.tools = turn.config.tools;
}

function readModel(turn: Turn): void {
  const model = turn.request.get("model") ?? "";
  if (typeof model !== "string" || model.length > MAX_MODEL_LENGTH) {
    throw badRequest("invalid_model", `model must be a string of at most ${MAX_MODEL_LENGTH} characters`);
  }
  turn.requestedModel = model.trim();
}

function readConversation(turn: Turn): void {
  const { request, dialect } = turn;
  const stream = request.get("stream") ?? false;
  // A provider that took "true" for true would stream past a proxy that expects one reply.
  if (typeof stream !== "boolean") throw badRequest("invalid_stream", "stream must be true or false");
  turn.isStream = stream;
  dialect.requests.normalize(request);
  if (!request.listKey) throw badRequest("invalid_messages", `${dialect.requests.listKey} must be a list of messages`);
}
