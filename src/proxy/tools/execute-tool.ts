import type { ManagedTool } from "#contracts/agent-files";
import type { JsonObject } from "#contracts/json";
import type { Turn } from "../turn/turn.ts";
import { type Envelope, failed } from "./envelope.ts";

/** Runs one call against its service. Every failure is an envelope for the model: this never throws. */
export async function executeTool(
  _turn: Turn,
  tool: ManagedTool,
  _args: JsonObject,
  _timeoutMs: number,
): Promise<Envelope> {
  return failed("unsupported_transport", `The transport "${tool.execution.transport}" is not supported.`);
}
