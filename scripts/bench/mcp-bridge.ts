// The time that a bridge adds to a tool call: bun scripts/bench/mcp-bridge.ts [NAME=COMMAND...]
// Each COMMAND is a peer's, run by sh. It has to serve the stdio server $SERVER at http://127.0.0.1:$PORT/mcp.
import { join } from "node:path";
import { type JsonObject, parseObject } from "#json/values";
import { Child } from "#mcp/stdio/child";
import { connect } from "#mcp/stdio/connect";
import { formatTable } from "#text/table";
import { idleUse, medianMicroseconds, whenReady } from "./support/measure.ts";
import { binary, freePort } from "./support/places.ts";

const SIZES = [
  { name: "100 B", bytes: 100, runs: 3000 },
  { name: "10 KB", bytes: 10_000, runs: 1500 },
  { name: "90 KB", bytes: 90_000, runs: 300 },
];
const PROSE = 'Quarter 3 rose by 4.5%, said the "desk".\n';
const server = [process.execPath, join(import.meta.dir, "support/echo-server.ts")];

type Request = (method: string, params: JsonObject) => Promise<unknown>;

async function timeCalls(request: Request): Promise<number[]> {
  const medians: number[] = [];
  for (const { bytes, runs } of SIZES) {
    const call = { name: "echo", arguments: { text: "".padEnd(bytes, PROSE) } };
    const expected = { content: [{ type: "text", text: call.arguments.text }] };
    if (!Bun.deepEquals(await request("tools/call", call), expected)) throw new Error("the echo came back changed");
    medians.push(await medianMicroseconds(runs, () => request("tools/call", call)));
  }
  return medians;
}

async function timeDirect(): Promise<number[]> {
  const child = new Child({ command: server, environment: process.env, timeoutMs: 10_000, onNoise: console.error });
  const connection = await connect(child);
  const medians = await timeCalls(async (method, params) => (await connection.request({ method, params })).result);
  await child.close(1000);
  return medians;
}

async function timeBridge(command: string, name: string): Promise<number[]> {
  const port = freePort();
  const env = {
    ...process.env,
    PORT: String(port),
    SERVER: server.join(" "),
    CLAW_MCP_STDIO_ADDR: `127.0.0.1:${port}`,
    CLAW_MCP_STDIO_COMMAND: process.execPath,
    CLAW_MCP_STDIO_ARGS: JSON.stringify(server.slice(1)),
  };
  const bridge = Bun.spawn(["sh", "-c", `exec ${command}`], {
    env,
    detached: true,
    stdout: "ignore",
    stderr: "ignore",
  });
  try {
    const medians = await timeCalls(await whenReady(() => openSession(`http://127.0.0.1:${port}/mcp`)));
    console.log(`${name}, idle afterwards: ${await idleUse(bridge.pid)}`);
    return medians;
  } finally {
    process.kill(-bridge.pid, "SIGTERM");
  }
}

async function openSession(url: string): Promise<Request> {
  const headers = new Headers({ "content-type": "application/json", accept: "application/json, text/event-stream" });
  let id = 0;
  const post = (message: JsonObject): Promise<Response> =>
    fetch(url, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", ...message }) });
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
  const opened = await post({ id: ++id, method: "initialize", params });
  await opened.text();
  headers.set("mcp-session-id", opened.headers.get("mcp-session-id") ?? "");
  await post({ method: "notifications/initialized" });

  return async (method, params) => {
    const text = await (await post({ id: ++id, method, params })).text();
    // The same for a JSON reply and for an event stream that holds one.
    return parseObject(text.slice(text.indexOf("{")))?.result;
  };
}

const direct = await timeDirect();
const rows = [["direct stdio", ...direct.map((median) => median.toFixed(0))]];
for (const entry of [`claw-mcp-stdio=${binary("claw-mcp-stdio")}`, ...process.argv.slice(2)]) {
  const [, name = "", command = ""] = /^(.*?)=(.*)/.exec(entry) ?? [];
  const medians = await timeBridge(command, name);
  rows.push([name, ...medians.map((median, index) => `+${(median - (direct[index] ?? 0)).toFixed(0)}`)]);
}
console.log(formatTable(["MICROSECONDS", ...SIZES.map(({ name }) => name)], rows));
