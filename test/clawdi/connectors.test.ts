import { expect, test } from "bun:test";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { failing, fakeService } from "../support/fake-service.ts";
import { machine } from "./support.ts";

const RESULT = { content: [{ type: "text", text: "found" }], structuredContent: { session: "s1" } };

function toolRouter() {
  const server = new Server({ name: "router", version: "1" }, { capabilities: { tools: {} } });
  const tools = ["COMPOSIO_SEARCH_TOOLS", "memory_add"].map((name) => ({ name, inputSchema: { type: "object" } }));
  server.setRequestHandler("tools/list", () => ({ tools }));
  server.setRequestHandler("tools/call", () => RESULT);
  return server;
}

/** Composio, as its API reference describes it. */
function fakeComposio(mcpOrigin) {
  const composio = fakeService({
    "/api/v3.1/tool_router/session": () => ({
      session_id: "s1",
      mcp: { type: "http", url: `${mcpOrigin ?? composio.url}/mcp` },
    }),
    "/mcp": ({ raw, headers }) =>
      createMcpHandler(toolRouter).fetch(new Request(`${composio.url}/mcp`, { method: "POST", headers, body: raw })),
  });
  return Object.assign(composio, { env: { COMPOSIO_API_KEY: "composio-key", COMPOSIO_BASE_URL: composio.url } });
}

test("Composio's tools follow ours, which win a clash, and results pass unchanged", async () => {
  await using composio = fakeComposio();
  using me = machine({}, composio.env);
  await using mcp = await me.stdio();

  expect((await mcp.names()).slice(11)).toEqual(["COMPOSIO_SEARCH_TOOLS"]);
  expect(await mcp.call("COMPOSIO_SEARCH_TOOLS", { queries: [] })).toMatchObject(RESULT);
  expect(await mcp.text("memory_add", { content: "Ours" })).toStartWith("Memory stored");
  expect(composio.to("/api/v3.1/tool_router/session")).toHaveLength(1);
  expect(new Set(composio.requests.map(({ headers }) => headers["x-api-key"]))).toEqual(new Set(["composio-key"]));
});

test("listing and calling connectors are separate scopes", async () => {
  await using composio = fakeComposio();
  using me = machine({}, composio.env);
  await using server = await me.serve();
  await using mcp = await server.mcp(await me.clawdi("key", "create", "looker", "--scope", "connectors:read"));

  expect(await mcp.names()).toEqual(["COMPOSIO_SEARCH_TOOLS"]);
  expect(await mcp.text("COMPOSIO_SEARCH_TOOLS")).toBe("Error: missing scope: connectors:invoke");
});

test("Composio's key is not sent to another origin", async () => {
  await using elsewhere = fakeComposio();
  await using composio = fakeComposio(elsewhere.url);
  using me = machine({}, composio.env);
  await using mcp = await me.stdio();

  expect(await mcp.names()).toHaveLength(12);
  expect(JSON.stringify(elsewhere.requests)).not.toContain("composio-key");
});

test("when Composio fails, our own tools go on working", async () => {
  await using composio = fakeComposio();
  composio.routes["/api/v3.1/tool_router/session"] = failing(500);
  using me = machine({}, composio.env);
  await using mcp = await me.stdio();

  expect(await mcp.names()).toHaveLength(11);
  expect(await mcp.text("COMPOSIO_SEARCH_TOOLS")).toBe(
    "Error: the connector service could not run COMPOSIO_SEARCH_TOOLS",
  );
  expect(await mcp.text("memory_search", { query: "anything" })).toBe("No memories found.");
});
