import { Decoration } from "#contracts/policy";
import { parseExact } from "#json/exact";
import type { JsonObject } from "#json/values";
import { textIn } from "../dialects/content.ts";
import { toMessage } from "../dialects/dialect.ts";
import type { Turn } from "../turn/turn.ts";
import { ask, underPolicy } from "./evaluator.ts";

type Prompt = string | JsonObject[];

/** Lets the evaluator add to a request, once that has its context. */
export const decorate = underPolicy(async (turn, next) => {
  const request = parseExact(turn.request.toBytes().toString());
  const { messages_patch, system_patch, intervention } = (await ask(turn, "decorate", { request }, Decoration)) ?? {};
  const changes = [appendMessages(turn, messages_patch), appendToSystem(turn, system_patch)];
  if (intervention) turn.intervene(intervention);
  if (changes.includes(true)) turn.intervene("policy_decorated");
  return next(turn);
});

function appendMessages({ request, dialect }: Turn, patch: JsonObject[] = []): boolean {
  if (patch.length === 0 || dialect.apiFormat !== "openai") return false;
  request.messages = [...request.messages, ...patch.map((message) => toMessage(message, dialect))];
  return true;
}

function appendToSystem({ request, dialect }: Turn, patch: Prompt = ""): boolean {
  const { systemField } = dialect.requests;
  if (patch.length === 0 || !systemField) return false;
  const given = request.get(systemField);
  const text = [textIn(given), textIn(patch)].filter(Boolean).join("\n\n");
  // The runner's blocks carry its cache marks, so they are left as they are.
  request.set(systemField, Array.isArray(given) ? [...given, ...blocksOf(patch)] : text);
  return true;
}

function blocksOf(prompt: Prompt): JsonObject[] {
  return typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt;
}
