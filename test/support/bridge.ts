import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { repository } from "./binaries.ts";
import { startServer } from "./server.ts";

export const mcpFixture = (name) => join(repository, "test/mcp/fixtures", name);

/** Runs dist/claw-mcp-stdio in front of one of the servers in test/mcp/fixtures. */
export async function startBridge(fixture = "unruly-server.mjs", env = {}) {
  const server = await startServer("claw-mcp-stdio", {
    CLAW_MCP_STDIO_ADDR: "127.0.0.1:0",
    CLAW_MCP_STDIO_COMMAND: process.execPath,
    CLAW_MCP_STDIO_ARGS: JSON.stringify([mcpFixture(fixture)]),
    CLAW_MCP_STDIO_RESTART_BACKOFF_MS: "20",
    ...env,
  });
  const bridge = {
    /** `message` is an object, or text to send as it is. */
    post: (message, { headers, signal } = {}) =>
      fetch(`${server.url}/mcp`, {
        method: "POST",
        headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
        body: typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message }),
        signal,
      }),
    call: (name, args = {}, options = {}) =>
      bridge.post({ id: 1, method: "tools/call", params: { name, arguments: args } }, options),
    /** The text that a tool answers with. */
    ask: async (...call) => (await (await bridge.call(...call)).json()).result.content[0].text,
    /** Opens a session, and returns the options with which to post in it. */
    async session() {
      const response = await bridge.post({ id: 0, method: "initialize", params: { protocolVersion: "2025-11-25" } });
      return { headers: { "mcp-session-id": response.headers.get("mcp-session-id") } };
    },
    /** The official client. `mode` is `legacy`, `auto` or `{pin}`. */
    async client(mode) {
      const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
      await client.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`)));
      return Object.assign(client, { [Symbol.asyncDispose]: () => client.close() });
    },
  };
  return Object.assign(server, bridge);
}
