import { type JsonObject, objectOf, objectsIn, textOf } from "#json/values";
import { argumentsOf, beforeFirstCall, failureOf, textIn, totalUsage, withoutLeading } from "../content.ts";
import type { ReplyFormat } from "../dialect.ts";

/** Calls that somebody must answer have a `call_id`. Those that the provider ran itself have none. */
export const isCall = (item: JsonObject): boolean => Boolean(item.call_id) && textOf(item.type).endsWith("_call");
const outputOf = (reply: JsonObject): JsonObject[] => objectsIn(reply.output);

export const replies: ReplyFormat = {
  usageFlavor: "responses",

  feesIn(reply) {
    const items = outputOf(reply);
    return {
      web_searches: items.filter(isWebSearch).length,
      storage_searches: items.filter(({ type }) => type === "file_search_call").length,
    };
  },

  failureIn(data) {
    if (data.type === "error") return failureOf(data.error ?? { code: data.code, message: data.message });
    const { status, error } = data.response ? objectOf(data.response) : data;
    return error || status === "failed" ? failureOf(error) : undefined;
  },

  isFinished: ({ status = "completed", output }) =>
    Array.isArray(output) && (status === "completed" || status === "incomplete"),
  messagesOf: outputOf,

  callsIn: (reply) =>
    outputOf(reply)
      .filter(isCall)
      .map((source) => ({
        id: textOf(source.call_id),
        name: source.type === "function_call" && !source.namespace ? textOf(source.name) : "",
        arguments: argumentsOf(textOf(source.arguments), source.status === "incomplete"),
        source,
      })),

  hiddenRound(reply, results) {
    const answered = new Map(results.map(({ call }) => [call.source, call.arguments ?? "{}"]));
    const items = outputOf(reply)
      .filter((item) => !isCall(item) || answered.has(item))
      .map((item) => (item.type === "function_call" ? { ...item, arguments: answered.get(item) } : item));
    const answers = results.map(({ call, content }) => ({
      type: `${call.source.type}_output`,
      call_id: call.id,
      output: content,
    }));
    return [...items, ...answers];
  },

  join: (hidden, last) => ({
    ...last,
    output: [...hidden.flatMap((reply) => beforeFirstCall(outputOf(reply), isCall)), ...outputOf(last)],
    usage: totalUsage([...hidden, last].map((reply) => reply.usage)),
  }),

  silence: (reply) => ({ ...reply, status: "completed", output: [], usage: {} }),
  unjoin: (items, hiddenItems) => withoutLeading(items, hiddenItems, markOf),
};

/** Opening a page, or finding words in one, is the same kind of item and has no fee. */
function isWebSearch({ type, action }: JsonObject): boolean {
  return type === "web_search_call" && (objectOf(action).type ?? "search") === "search";
}

/** Runners drop the ids of items that the provider did not store. */
function markOf(item: JsonObject): string {
  if (item.role) return `${item.role}:${textIn(item.content).trim()}`;
  return `${item.type}:${item.call_id ?? item.encrypted_content ?? item.id ?? textIn(item.summary)}`;
}
