import type { ManagedTool } from "#contracts/agent-files";
import type { JsonObject } from "#json/values";
import type { Agent } from "../../agents/agent.ts";
import type { Envelope } from "../envelope.ts";

/** A call that has passed every check. */
export interface CheckedCall {
  agent: Agent;
  tool: ManagedTool;
  args: JsonObject;
  token: string | undefined;
  timeoutMs: number;
  /** The most of a result that the model is shown. */
  maxBytes: number;
}

/** Makes a call once. It throws if the service gave no answer: a `TimeoutError` if time ran out. */
export type Transport = (call: CheckedCall) => Promise<Envelope>;
