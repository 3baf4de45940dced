import { type JsonObject, objectOf, objectsIn, textOf } from "#json/values";
import type { Assembler } from "../dialect.ts";

export const isEnding = ({ type }: JsonObject): boolean =>
  type === "response.completed" || type === "response.incomplete";

/** The last event repeats the whole response, so the deltas matter only to a stream that is cut short. */
export class ResponsesAssembler implements Assembler {
  hasEnded = false;
  characters = 0;
  private response: JsonObject = {};
  private readonly items: unknown[] = [];
  private unfinishedText = "";

  add(event: JsonObject): void {
    if (event.delta) this.characters += textOf(event.delta).length;
    if (event.type === "response.output_text.delta") this.unfinishedText += textOf(event.delta);
    else if (event.type === "response.output_item.done") {
      this.items.push(event.item);
      this.unfinishedText = "";
    } else if (event.response) {
      this.response = objectOf(event.response);
      this.hasEnded = isEnding(event);
    }
  }

  isWhole(): boolean {
    return this.hasEnded;
  }

  reply(): JsonObject {
    if (objectsIn(this.response.output).length > 0) return this.response;
    const content = [{ type: "output_text", text: this.unfinishedText }];
    const unfinished = this.unfinishedText ? [{ type: "message", role: "assistant", content }] : [];
    return { ...this.response, output: [...this.items, ...unfinished] };
  }
}
