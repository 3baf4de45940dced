import { parseExact } from "#json/exact";
import { type JsonObject, objectsIn, textOf } from "#json/values";
import { responses } from "../dialects/responses/dialect.ts";
import type { Candidate } from "../routing/candidates.ts";
import { isListed } from "../routing/model-list.ts";
import type { Turn } from "../turn/turn.ts";
import type { Translation } from "../upstream/attempt.ts";
import { callCandidate } from "../upstream/call-candidate.ts";
import { Unavailable } from "../upstream/failures.ts";
import { parseReply } from "../upstream/read-reply.ts";
import type { Adaptation } from "./adaptation.ts";
import { toChatReply } from "./to-chat.ts";
import { toResponsesRequest } from "./to-responses.ts";

/** What a model thought before each of a turn's tool calls, by the call's id. A chat message has no place for it. */
const reasoningIn = new WeakMap<Turn, Map<string, { ref: string; items: JsonObject[] }>>();

/** Serves a chat request from a model that only speaks the Responses API. */
export const throughResponses: Adaptation = {
  name: "responses_api_adapter",
  isPossible: ({ proxy }) => !proxy.settings.responses.isDisabled,
  isNeededBy: ({ proxy }, candidate) => isListed(candidate, proxy.settings.responses.models),
  isAskedFor: ({ status, body }) =>
    (status === 400 || status === 404) && /use \/v1\/responses|only supported in \/?v1\/responses/i.test(body),

  call: (turn, candidate, request) => callCandidate(turn, candidate, request, translation(turn, candidate)),
};

function translation(turn: Turn, { ref }: Candidate): Translation {
  const reasoning = reasoningIn.getOrInsert(turn, new Map());
  const reasoningBefore = (callId: string): JsonObject[] => {
    const earlier = reasoning.get(callId);
    if (!earlier || earlier.ref === ref) return earlier?.items ?? [];
    // Only the model that sealed it can open it.
    turn.intervene("reasoning_replay_dropped_failover");
    reasoning.delete(callId);
    return [];
  };
  return {
    providerPath: "/responses",
    request(chat) {
      const request = toResponsesRequest(turn, parseExact(chat.toString()) as JsonObject, reasoningBefore);
      return Buffer.from(JSON.stringify(request));
    },
    reply(bytes) {
      const response = parseFinished(bytes);
      const [call] = responses.replies.callsIn(response);
      const items = objectsIn(response.output).filter((item) => item.type === "reasoning" && item.encrypted_content);
      if (call && items.length > 0) reasoning.set(call.id, { ref, items });
      return toChatReply(response);
    },
  };
}

function parseFinished(bytes: Buffer): JsonObject {
  try {
    const response = parseReply(bytes, responses);
    if (responses.replies.isFinished(response)) return response;
    throw new Unavailable(502, "", `the provider's reply is ${textOf(response.status) || "empty"}, not finished`);
  } catch (error) {
    const { message, extras } = error as Unavailable;
    throw new Unavailable(502, "responses_adapter_error", message, extras);
  }
}
