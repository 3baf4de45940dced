import { runToolLoop } from "../tools/tool-loop.ts";
import type { Reply } from "../upstream/attempt.ts";
import { callModel } from "../upstream/call-model.ts";
import type { Answer, Turn } from "./turn.ts";

/** The end of the pipeline: calls the model, once or, with managed tools, until it has an answer for the runner. */
export async function converse(turn: Turn): Promise<Answer> {
  const { toolbox, dialect, original } = turn;
  if (turn.isStream) turn.relay = dialect.relay({ request: original, isMediated: toolbox !== undefined });
  const reply: Reply = await (toolbox ? runToolLoop(turn, toolbox) : callModel(turn, turn.request));
  const { json, headers, bytes = Buffer.from(JSON.stringify(json)) } = reply;
  return { json, headers, bytes };
}
