import { type JsonObject, objectsIn } from "#json/values";

export function eventsOf(response: JsonObject): JsonObject[] {
  const itemEvents = objectsIn(response.output).flatMap((item, output_index) =>
    [...openingOf(item), { type: "response.output_item.done", item }].map((event) => ({ ...event, output_index })),
  );
  return [
    { type: "response.created", response: { ...response, status: "in_progress", output: [], usage: null } },
    ...itemEvents,
    { type: `response.${response.status ?? "completed"}`, response },
  ].map((event, sequence_number) => ({ ...event, sequence_number }));
}

/** Clients show a message's text from its deltas, and take any other item whole when it is done. */
function openingOf(item: JsonObject): JsonObject[] {
  if (item.type !== "message") return [{ type: "response.output_item.added", item }];
  const parts = objectsIn(item.content).flatMap((part, content_index) =>
    partEvents(part).map((event) => ({ ...event, item_id: item.id, content_index })),
  );
  return [{ type: "response.output_item.added", item: { ...item, content: [] } }, ...parts];
}

function partEvents(part: JsonObject): JsonObject[] {
  const done = { type: "response.content_part.done", part };
  if (part.type !== "output_text") return [{ type: "response.content_part.added", part }, done];
  return [
    { type: "response.content_part.added", part: { ...part, text: "" } },
    { type: "response.output_text.delta", delta: part.text },
    { type: "response.output_text.done", text: part.text },
    done,
  ];
}
