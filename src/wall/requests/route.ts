import { parseExactObject } from "#json/exact";
import type { JsonObject } from "#json/values";
import { readBody } from "#serving/body";
import { awarenessFeed } from "../feeds/awareness.ts";
import { contextFeed } from "../feeds/context.ts";
import { HEALTH_PATH, serveHealth } from "../health.ts";
import { getMessages } from "../tools/get-messages.ts";
import { replay } from "../tools/replay.ts";
import { search } from "../tools/search.ts";
import type { Wall } from "../wall.ts";
import { Arguments } from "./arguments.ts";
import { authenticate, type Caller } from "./caller.ts";
import { Refusal } from "./refusal.ts";

const MAX_BODY_BYTES = 64 * 1024;

type Handler<Reply> = (wall: Wall, caller: Caller, args: Arguments) => Reply | Promise<Reply>;

const FEEDS = new Map<string, Handler<string>>([
  ["/channel-context", contextFeed],
  ["/channel-awareness", awarenessFeed],
]);

const TOOLS = new Map<string, Handler<JsonObject>>([
  ["/search_channel_context", search],
  ["/get_channel_messages", getMessages],
  ["/channel-memory/replay", replay],
]);

export async function route(wall: Wall, request: Request): Promise<Response> {
  try {
    return await serve(wall, request);
  } catch (error) {
    if (error instanceof Refusal) return error.toResponse();
    throw error;
  }
}

async function serve(wall: Wall, request: Request): Promise<Response> {
  const { pathname, searchParams } = new URL(request.url);
  if (pathname === HEALTH_PATH) return serveHealth(wall);
  const [feed, tool] = [FEEDS.get(pathname), TOOLS.get(pathname)];
  if (!feed && !tool)
    throw new Refusal(404, "not_found", `the wall serves ${[...FEEDS.keys(), ...TOOLS.keys()].join(", ")}`);

  const caller = authenticate(wall, request.headers);
  if (feed && request.method === "GET") {
    const text = await feed(wall, caller, new Arguments(Object.fromEntries(searchParams)));
    return new Response(text, { headers: { "content-type": "text/plain; charset=utf-8" } });
  }
  if (tool && request.method === "POST") return Response.json(await tool(wall, caller, await bodyOf(request)));
  throw new Refusal(405, "method_not_allowed", `${pathname} takes ${feed ? "GET" : "POST"}`);
}

async function bodyOf(request: Request): Promise<Arguments> {
  const body = await readBody(request, MAX_BODY_BYTES);
  if (!body) throw new Refusal(413, "body_too_large", `a body may hold ${MAX_BODY_BYTES} bytes`);
  const values = parseExactObject(body.toString() || "{}");
  if (!values) throw new Refusal(400, "invalid_json", "the body must be a JSON object");
  return new Arguments(values);
}
