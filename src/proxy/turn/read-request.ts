import { joinBatch } from "#serving/batch";
import { readBody } from "#serving/body";
import { discard } from "#serving/discard";
import { badRequest, ProxyError } from "../proxy-error.ts";
import { hangUp } from "../upstream/failures.ts";
import type { Stage, Turn } from "./turn.ts";

const MAX_MODEL_LENGTH = 256;

export const readRequest: Stage = async (turn, next) => {
  const { http, proxy, agent, dialect, endpoint } = turn;
  const limit = proxy.settings.maxRequestBytes;
  if ((http.headers.get("content-encoding") ?? "identity") !== "identity") {
    throw new ProxyError(415, "compressed_body", "the request is compressed: send it as plain JSON");
  }
  const body = await readBody(http, limit).catch(() => Promise.reject(hangUp()));
  if (!body)
    throw new ProxyError(413, "request_too_large", `the request is over ${limit} bytes (CLLAMA_MAX_REQUEST_BYTES)`);

  await joinBatch();
  turn.original = proxy.recentRequests.parse(`${agent.id} ${dialect.name}`, body, dialect.requests);
  discard(body);
  turn.request = turn.original.copy();
  readModel(turn);
  if (endpoint.kind === "conversation") readConversation(turn);
  return next(turn);
};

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
