import { describe, expect, test } from "bun:test";
import { startBridge } from "../support/bridge.ts";
import { eventually } from "../support/eventually.ts";

const STATELESS = { pin: "2026-07-28" };
const heard = async (bridge) => JSON.parse(await bridge.ask("heard"));
const count = (list, item) => list.filter((one) => one === item).length;

describe.each(["unruly-server.mjs", "stateless-server.ts"])("in front of %s", (fixture) => {
  test.each([["legacy"], ["auto"], [STATELESS]])("the official client works in mode %j", async (mode) => {
    await using bridge = await startBridge(fixture);
    await using client = await bridge.client(mode);

    expect(client.getServerVersion().name).toBe(fixture.split("-")[0]);
    expect(client.getNegotiatedProtocolVersion()).toBe(mode === "legacy" ? "2025-11-25" : "2026-07-28");
    const { content } = await client.callTool({ name: "echo", arguments: { text: "né🙂" } });
    expect(content).toEqual([{ type: "text", text: "né🙂" }]);
  });
});

test("clients of both revisions that use the same ids and progress tokens each get their own", async () => {
  await using bridge = await startBridge();
  const modes = Array.from({ length: 20 }, (_, index) => (index % 2 ? STATELESS : "legacy"));

  const seen = await Promise.all(
    modes.map(async (mode, index) => {
      await using client = await bridge.client(mode);
      const progress = [];
      const call = { name: "gather", arguments: { of: modes.length, text: `for ${index}` } };
      const { content } = await client.callTool(call, { onprogress: ({ message }) => progress.push(message) });
      return [content[0].text, progress];
    }),
  );

  expect(seen).toEqual(modes.map((_, index) => [`for ${index}`, [`for ${index}`]]));
  const methods = await heard(bridge);
  expect([count(methods, "initialize"), count(methods, "notifications/initialized")]).toEqual([1, 1]);
});

test("each client gets a session of its own, and is promised only what a shared server can keep", async () => {
  await using bridge = await startBridge();
  expect(await bridge.session()).not.toEqual(await bridge.session());

  const response = await bridge.post({ id: "a", method: "initialize", params: { protocolVersion: "1999-01-01" } });
  expect(await response.json()).toEqual({
    jsonrpc: "2.0",
    id: "a",
    result: {
      protocolVersion: "2025-06-18",
      serverInfo: { name: "unruly", version: "1" },
      capabilities: { tools: {} },
      instructions: "Expect trouble.",
    },
  });
  expect((await (await bridge.post({ id: 1, method: "tasks/list" })).json()).error.code).toBe(-32601);
});

test("a list's pages and cursors pass through", async () => {
  await using bridge = await startBridge();
  const { result } = await (await bridge.post({ id: 1, method: "tools/list", params: { cursor: "second" } })).json();
  expect(result).toMatchObject({ tools: [{ name: "pid" }], nextCursor: "third" });
});

test("long numbers keep every digit, and a body with line breaks stays one message", async () => {
  await using bridge = await startBridge();
  const body = `{"jsonrpc":"2.0","id":9007199254740993,\r\n"method":"tools/call",\n"params":{"name":"raw","arguments":{"n":1234567890123456789}}}`;
  const reply = await (await bridge.post(body)).text();
  expect(reply).toStartWith('{"jsonrpc":"2.0","id":9007199254740993,');
  expect(reply).toContain('{"n":1234567890123456789}');
});

test("a client can cancel its own call and nobody else's", async () => {
  await using bridge = await startBridge();
  const [mine, theirs] = [await bridge.session(), await bridge.session()];
  const kept = bridge.ask("gather", { of: 2, text: "kept" }, theirs);
  const cancelled = bridge.call("ignore", {}, mine);
  await eventually(async () => {
    await bridge.post({ method: "notifications/cancelled", params: { requestId: 1 } }, mine);
    expect(await heard(bridge)).toContain("notifications/cancelled");
  });

  expect((await cancelled).status).toBe(503);
  await bridge.call("gather", { of: 2, text: "" });
  expect(await kept).toBe("kept");
});

test("the server is told when a client hangs up", async () => {
  await using bridge = await startBridge();
  const client = new AbortController();
  let polls = 0;
  bridge.call("ignore", {}, { signal: client.signal }).catch(() => {});
  await eventually(async () => expect(count(await heard(bridge), "tools/call")).toBe(++polls + 1));
  client.abort();
  await eventually(async () => expect(await heard(bridge)).toContain("notifications/cancelled"));
});

test("a token is required once it is set, and the server does not see it", async () => {
  await using bridge = await startBridge(undefined, { CLAW_MCP_STDIO_AUTH_TOKEN: "sesame", WEATHER_KEY: "k" });
  const options = { headers: { authorization: "Bearer sesame" } };

  expect((await bridge.call("pid")).status).toBe(401);
  expect((await bridge.call("pid", {}, { headers: { authorization: "Bearer sesam" } })).status).toBe(401);
  expect(await bridge.ask("env", { name: "WEATHER_KEY" }, options)).toBe("k");
  expect(await bridge.ask("env", { name: "CLAW_MCP_STDIO_AUTH_TOKEN" }, options)).toBe("undefined");
});

test("bad requests are refused in JSON-RPC, and never reach the server", async () => {
  await using bridge = await startBridge(undefined, { CLAW_MCP_STDIO_MAX_BODY_BYTES: "1000" });
  const ping = { id: 1, method: "ping" };
  const envelope = (revision) => ({
    ...ping,
    params: { _meta: { "io.modelcontextprotocol/protocolVersion": revision } },
  });
  const refusals = [
    ["{", {}, 400, -32700],
    ["[]", {}, 400, -32700],
    [{ id: 1 }, {}, 400, -32600],
    [{ ...ping, id: null }, {}, 400, -32600],
    [{ ...ping, params: [] }, {}, 400, -32600],
    [{ ...ping, params: { text: "x".repeat(1000) } }, {}, 413, -32600],
    [ping, { origin: "https://example.com" }, 403, -32600],
    [ping, { "mcp-session-id": "stale" }, 404, -32001],
    [ping, { "mcp-method": "tools/list" }, 400, -32020],
    [ping, { "mcp-protocol-version": "2099-01-01" }, 400, -32022],
    [envelope("2099-01-01"), {}, 400, -32022],
    [envelope("2026-07-28"), { "mcp-protocol-version": "2025-11-25" }, 400, -32020],
  ];
  for (const [message, headers, ...expected] of refusals) {
    const response = await bridge.post(message, { headers });
    expect([message, response.status, (await response.json()).error.code]).toEqual([message, ...expected]);
  }
  expect((await fetch(`${bridge.url}/mcp`)).status).toBe(405);
  expect((await fetch(`${bridge.url}/sse`)).status).toBe(404);
  expect(await heard(bridge)).not.toContain("ping");
});
