import { WALL_SERVICE } from "#contracts/wall";
import { isExactNumber } from "#json/exact";
import type { JsonObject } from "#json/values";
import { directFetch } from "#serving/direct-fetch";
import { messageOf } from "#text/errors";
import { joinUrl } from "#text/url";
import { type Envelope, failed, payloadOf, succeeded } from "../envelope.ts";
import type { CheckedCall } from "./transport.ts";

const PLACEHOLDER = /\{([^{}]+)\}/g;
const WITHOUT_BODY = new Set(["GET", "HEAD", "DELETE"]);
/** `fetch` sends these again if a reused connection breaks under them, so they get a new one. */
const RESENT_BY_FETCH = new Set(["PUT", "DELETE"]);
/** How far past the limit we read, to tell the model how long a result was. */
const MAX_SURPLUS_BYTES = 1024 * 1024;

export async function callOverHttp(call: CheckedCall): Promise<Envelope> {
  const { token, timeoutMs, maxBytes, tool } = call;
  let request: ReturnType<typeof requestFor>;
  try {
    request = requestFor(call);
  } catch (error) {
    return failed("request_build_failed", `${messageOf(error)}. Nothing was run.`);
  }

  const signal = AbortSignal.timeout(timeoutMs);
  const response = await directFetch(request.url, { ...request.init, signal });
  const { status } = response;
  const body = await readBeginning(response, maxBytes + MAX_SURPLUS_BYTES).catch(() => signal.throwIfAborted());
  if (!body) return failed("read_failed", "The reply broke off. The call may have taken effect.", status);

  const size = Math.max(body.length, Number(response.headers.get("content-length")) || 0);
  const payload = payloadOf(body.toString(), size, maxBytes, token);
  if (response.ok) return succeeded(status, payload);
  return failed(`http_${status}`, `${tool.execution.service} answered with status ${status}.`, status, payload);
}

function requestFor({ agent, tool, args, token }: CheckedCall): { url: URL; init: RequestInit } {
  const { service, base_url, path = "", body_key } = tool.execution;
  const method = tool.execution.method?.toUpperCase() || "POST";
  const rest = { ...args };
  const filled = path.replace(PLACEHOLDER, (_, name: string) => {
    delete rest[name];
    return pathSegment(name, name === "claw_id" ? agent.id : args[name]);
  });
  const url = new URL(joinUrl(base_url, filled));

  const headers: Record<string, string> = {};
  if (token) headers.authorization = `Bearer ${token}`;
  if (service === WALL_SERVICE) headers["x-claw-id"] = agent.id;
  const init = { method, headers, keepalive: !RESENT_BY_FETCH.has(method) };
  if (WITHOUT_BODY.has(method)) return { url: withQuery(url, rest), init };
  headers["content-type"] = "application/json";
  return { url, init: { ...init, body: JSON.stringify(body_key ? { [body_key]: rest } : rest) } };
}

function pathSegment(name: string, value: unknown): string {
  const isScalar = ["string", "number", "boolean"].includes(typeof value) || isExactNumber(value);
  if (!isScalar) throw new Error(`The argument "${name}" must be given, as a string, number or boolean`);
  const segment = encodeURIComponent(asText(value));
  // No escaping keeps these from naming another route.
  if (["", ".", ".."].includes(segment)) throw new Error(`The argument "${name}" cannot be empty, "." or ".."`);
  return segment;
}

/** What the tool's own path says in its query is not the model's to change. */
function withQuery(url: URL, args: JsonObject): URL {
  for (const [name, value] of Object.entries(args))
    if (value !== null && !url.searchParams.has(name)) url.searchParams.append(name, asText(value));
  return url;
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

async function readBeginning({ body }: Response, limit: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return Buffer.concat(chunks);
}
