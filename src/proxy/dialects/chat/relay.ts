import { type JsonObject, objectOf, objectsIn, textOf } from "#json/values";
import type { ProxyError } from "../../proxy-error.ts";
import type { RelayOptions, StreamEvent, StreamRelay } from "../dialect.ts";
import { errorBody } from "../error-body.ts";
import { frame } from "../sse.ts";
import { choiceOf, messageIn, ROUND_BREAK } from "./replies.ts";

const DONE = frame("[DONE]");

export class ChatRelay implements StreamRelay {
  private readonly isMediated: boolean;
  private readonly wantsUsage: boolean;
  /** The first chunk's identity, which every later one must share. */
  private envelope: JsonObject | undefined;
  private held = "";
  private hasShownText = false;
  private owesBreak = false;

  constructor({ request, isMediated }: RelayOptions) {
    this.isMediated = isMediated;
    this.wantsUsage = objectOf(request.get("stream_options")).include_usage === true;
  }

  startRound(): void {
    this.held = "";
    this.owesBreak = this.hasShownText;
  }

  pass({ text, data }: StreamEvent): string {
    if (!this.envelope?.id)
      this.envelope = { id: data.id, object: data.object, created: data.created, model: data.model };
    const choices: JsonObject[] = Array.isArray(data.choices) ? data.choices : [];
    if (this.isMediated) return this.passMediated(text, data, objectOf(choices[0]));
    const isUsage = choices.length === 0 && Boolean(data.usage);
    if (!isUsage && !choices.some((choice) => choice?.finish_reason)) return frame(text);
    // We ask for usage on every stream, and a client that did not may trip over a chunk with no choices.
    if (!isUsage || this.wantsUsage) this.held += frame(text);
    return "";
  }

  close(reply: JsonObject): string {
    if (!this.isMediated) return this.held + DONE;
    const tool_calls = objectsIn(messageIn(reply).tool_calls).map((call, index) => ({ ...call, index }));
    return [
      this.chunk({ role: "assistant", ...(tool_calls.length > 0 && { tool_calls }) }),
      this.chunk({}, choiceOf(reply).finish_reason ?? "stop"),
      this.wantsUsage ? frame(JSON.stringify({ ...this.envelope, choices: [], usage: reply.usage })) : "",
      DONE,
    ].join("");
  }

  keepAlive(): string {
    return this.chunk({});
  }

  fail(error: ProxyError): string {
    const body = JSON.stringify(errorBody(error));
    return this.isMediated ? frame(body) + DONE : frame(body, "error");
  }

  /** Passes on all but tool calls, endings and usage, which `close` writes once for all rounds. */
  private passMediated(text: string, data: JsonObject, choice: JsonObject): string {
    const delta = objectOf(choice.delta);
    const content = textOf(delta.content);
    const lead = content && this.owesBreak ? ROUND_BREAK : "";
    if (content) {
      this.hasShownText = true;
      this.owesBreak = false;
    }
    const isPlain = choice.delta && !delta.tool_calls && !choice.finish_reason && !data.usage && !lead;
    if (isPlain && data.id === this.envelope?.id) return frame(text);
    const { tool_calls, ...rest } = delta;
    if (!Object.values(rest).some(Boolean)) return "";
    return this.chunk(lead ? { ...rest, content: lead + content } : rest);
  }

  private chunk(delta: JsonObject, finish_reason: unknown = null): string {
    const choices = [{ index: 0, delta, finish_reason }];
    return frame(JSON.stringify({ ...this.envelope, object: "chat.completion.chunk", choices }));
  }
}
