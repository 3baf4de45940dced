import type { JsonObject } from "#json/values";
import { failure, reply } from "../stdio/json-rpc.ts";

/** A request that the bridge turns down itself. */
export class Refusal extends Error {
  readonly status: number;
  private readonly code: number;
  private readonly data: JsonObject | undefined;

  constructor(status: number, code: number, message: string, data?: JsonObject) {
    super(message);
    this.status = status;
    this.code = code;
    this.data = data;
  }

  toResponse(id: unknown): Response {
    const headers = this.status === 405 ? { allow: "POST" } : undefined;
    return Response.json(reply(id, failure(this.code, this.message, this.data)), { status: this.status, headers });
  }
}
