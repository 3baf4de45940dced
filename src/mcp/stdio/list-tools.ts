import { type JsonObject, objectsIn, textOf } from "#json/values";
import type { Connection } from "./connect.ts";

const MAX_PAGES = 1000;

/** Every page of a server's tools. A cursor that comes round again ends the list. */
export async function listTools(server: Connection): Promise<JsonObject[]> {
  const byName = new Map<unknown, JsonObject>();
  const followed = new Set<string | undefined>();
  let cursor: string | undefined;
  while (!followed.has(cursor)) {
    if (followed.add(cursor).size > MAX_PAGES) throw new Error(`the MCP server has over ${MAX_PAGES} pages of tools`);
    const { result, error } = await server.request({ method: "tools/list", params: { cursor } });
    if (!result) throw new Error(`the MCP server would not list its tools: ${textOf(error.message)}`);
    for (const tool of objectsIn(result.tools)) byName.set(tool.name, tool);
    cursor = textOf(result.nextCursor) || undefined;
  }
  return [...byName.values()];
}
