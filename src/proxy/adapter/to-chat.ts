import { type JsonObject, objectOf, objectsIn, textOf } from "#json/values";
import { textIn } from "../dialects/content.ts";

/** A finished response as a chat completion. */
export function toChatReply(response: JsonObject): JsonObject {
  const { id, created_at: created, model, service_tier, usage } = response;
  const output = objectsIn(response.output);
  const parts = output.filter(({ type }) => type === "message").flatMap(({ content }) => objectsIn(content));
  const calls = output
    .filter(({ type }) => type === "function_call")
    .map((call) => ({ id: call.call_id, type: "function", function: { name: call.name, arguments: call.arguments } }));
  const message = {
    role: "assistant",
    content: textIn(parts) || null,
    refusal: parts.map(({ refusal }) => textOf(refusal)).join("") || undefined,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
  const choices = [{ index: 0, message, finish_reason: finishReason(response, calls.length > 0) }];
  return { id, object: "chat.completion", created, model, service_tier, choices, usage: usage && toChatUsage(usage) };
}

function finishReason({ status, incomplete_details }: JsonObject, hasCalls: boolean): string {
  if (status !== "incomplete") return hasCalls ? "tool_calls" : "stop";
  return objectOf(incomplete_details).reason === "content_filter" ? "content_filter" : "length";
}

function toChatUsage(usage: unknown): JsonObject {
  const { input_tokens, output_tokens, input_tokens_details, output_tokens_details, ...others } = objectOf(usage);
  return {
    prompt_tokens: input_tokens,
    completion_tokens: output_tokens,
    prompt_tokens_details: input_tokens_details,
    completion_tokens_details: output_tokens_details,
    ...others,
  };
}
