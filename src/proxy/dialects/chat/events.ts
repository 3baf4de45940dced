import { type JsonObject, objectOf, objectsIn } from "#json/values";

export function eventsOf(reply: JsonObject): JsonObject[] {
  const choices = objectsIn(reply.choices);
  const envelope = { ...reply, object: "chat.completion.chunk", usage: undefined };
  return [
    { ...envelope, choices: choices.map(({ message }, index) => ({ index, delta: deltaOf(objectOf(message)) })) },
    { ...envelope, choices: choices.map(({ finish_reason }, index) => ({ index, delta: {}, finish_reason })) },
    ...(reply.usage ? [{ ...envelope, choices: [], usage: reply.usage }] : []),
  ];
}

function deltaOf(message: JsonObject): JsonObject {
  const calls = objectsIn(message.tool_calls).map((call, index) => ({ ...call, index }));
  return { ...message, tool_calls: calls.length > 0 ? calls : undefined };
}
