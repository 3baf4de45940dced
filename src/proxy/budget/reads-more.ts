import { objectsIn, textOf } from "#json/values";
import type { Dialect } from "../dialects/dialect.ts";
import { FEATURE_FIELDS } from "../dialects/features.ts";
import type { Message } from "../request/message.ts";
import type { ModelRequest } from "../request/model-request.ts";
import { featureUses } from "../routing/feature-uses.ts";

const pointsElsewhere = new WeakMap<Message, boolean>();

/** Whether the provider may read, and bill for, what is not in the request: a search, a stored turn or a linked file. */
export function readsMoreThanSent(request: ModelRequest, dialect: Dialect): boolean {
  const { runnerTools } = dialect.requests.powers;
  return (
    request.fields.keys().some((key) => (FEATURE_FIELDS.has(key) || key === "plugins") && request.get(key)) ||
    objectsIn(request.get("tools")).some(({ type }) => type !== undefined && !runnerTools.test(textOf(type))) ||
    request.messages.some(
      (message) =>
        message.hasAttachment && pointsElsewhere.getOrInsertComputed(message, () => isLinked(message, dialect)),
    )
  );
}

function isLinked({ bytes }: Message, { requests }: Dialect): boolean {
  try {
    return featureUses(requests.listKey, bytes, requests.powers.runnerTools).size > 0;
  } catch {
    // It is too deep or too ambiguous to tell.
    return true;
  }
}
