import { isObject, type JsonObject } from "#json/values";
import type { McpClient } from "#mcp/client";
import { cutToCharacters } from "#text/cut";
import { joinUrl } from "#text/url";
import type { Agent } from "../../agents/agent.ts";
import { textIn } from "../../dialects/content.ts";
import { type Envelope, failed, payloadOf, succeeded, withoutSecret } from "../envelope.ts";
import type { CheckedCall } from "./transport.ts";

const MAX_MESSAGE_CHARACTERS = 500;

/** Each agent has sessions of its own, since a server may keep state in one. */
const clients = new WeakMap<Agent, Map<string, McpClient>>();

export async function callOverMcp(call: CheckedCall): Promise<Envelope> {
  const { tool, args, token, timeoutMs, maxBytes } = call;
  const { service, tool_name } = tool.execution;
  const name = tool_name || (tool.name.startsWith(`${service}.`) ? tool.name.slice(service.length + 1) : tool.name);
  const brief = (text: string): string => cutToCharacters(withoutSecret(text, token), MAX_MESSAGE_CHARACTERS);

  const client = await clientFor(call);
  try {
    const result = await client.callTool(name, tool.inputSchema, args, timeoutMs);
    const text = JSON.stringify(withoutRoundedNumbers(result));
    const payload = payloadOf(text, Buffer.byteLength(text), maxBytes, token);
    if (!result.isError) return succeeded(200, payload);
    return failed("tool_error", brief(textIn(result.content)) || "The tool reported an error.", 200, payload);
  } catch (error) {
    const { code, status, message } = error as { code?: unknown; status?: number; message: string };
    if (status) return failed(`http_${status}`, brief(message), status);
    if (typeof code === "number" && code < 0) return failed("mcp_error", brief(message), undefined, { data: { code } });
    throw error;
  }
}

async function clientFor({ agent, tool, token }: CheckedCall): Promise<McpClient> {
  const { McpClient } = await import("#mcp/client");
  const url = joinUrl(tool.execution.base_url, tool.execution.path || "/mcp");
  return clients
    .getOrInsertComputed(agent, () => new Map())
    .getOrInsertComputed(`${url} ${token}`, () => new McpClient(url, token));
}

/** The SDK reads a 64-bit id as a nearby number. Servers repeat structured content as text, where it is intact. */
function withoutRoundedNumbers(result: JsonObject): JsonObject {
  const isRepeated = textIn(result.content) !== "";
  return isRepeated && hasRoundedNumber(result.structuredContent)
    ? { ...result, structuredContent: undefined }
    : result;
}

function hasRoundedNumber(value: unknown): boolean {
  if (isObject(value) || Array.isArray(value)) return Object.values(value).some(hasRoundedNumber);
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}
