import { type JsonObject, objectsIn, textOf } from "#json/values";
import { toolsOnAllPages } from "../tool-pages.ts";
import type { Connection } from "./connect.ts";

export function listTools(server: Connection): Promise<JsonObject[]> {
  return toolsOnAllPages(async (cursor) => {
    const { result, error } = await server.request({ method: "tools/list", params: { cursor } });
    if (!result) throw new Error(`the MCP server would not list its tools: ${textOf(error.message)}`);
    return { tools: objectsIn(result.tools), nextCursor: textOf(result.nextCursor) };
  });
}
