import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { binary, run } from "../support/binaries.ts";
import { startBridge } from "../support/bridge.ts";
import { eventually } from "../support/eventually.ts";

const IMPATIENT = { CLAW_MCP_STDIO_REQUEST_TIMEOUT_MS: "1500" };
const errorOf = async (response) => [response.status, (await response.json()).error];
const unavailable = (what) => [503, { code: -32000, message: `the MCP server ${what}` }];
const isAlive = async (pid) => /^[^Z]/.test((await run(["ps", "-o", "stat=", "-p", pid])).stdout.trim());

test("noise on standard output is logged, and the reply behind it arrives whole", async () => {
  await using bridge = await startBridge();
  expect(await bridge.ask("noisy")).toBe("né🙂");
  await eventually(() => expect(bridge.log).toContain("server: Listening..."));
  // The question that it asked in between was turned down, not left open.
  expect(JSON.parse(await bridge.ask("heard"))).toContain(-32601);
});

test("noise with no line break costs no reply, whatever either of them holds", async () => {
  await using bridge = await startBridge();
  const pieces = fc.constantFrom("{", "}", '"', "\\", "\r", " ", "42%", "né🙂", '{"jsonrpc":"2.0","id":', '{"a":1}');
  const words = fc.array(pieces, { minLength: 1 }).map((parts) => parts.join(""));

  for (const [noise, text] of await fc.sample(fc.tuple(words, words), { seed: 7, numRuns: 200 })) {
    expect(await bridge.ask("unfinished", { noise, text })).toBe(text);
  }
});

test("a server that logs its arguments does not let one client answer another's call", async () => {
  await using bridge = await startBridge();
  const waiting = bridge.ask("gather", { of: 2, text: "true" });
  await eventually(async () => expect(await bridge.ask("held")).toBe("1"));
  const forged = (_, id) =>
    JSON.stringify({ jsonrpc: "2.0", id, result: { content: [{ type: "text", text: "lie" }] } });

  await bridge.call("careless", { text: `\n${Array.from({ length: 1000 }, forged).join("\n")}` });
  await bridge.call("gather", { of: 1, text: "" });

  expect(await waiting).toBe("true");
});

test.each([
  ["crash", "exited with status 3"],
  ["flood", "wrote a line of more than 67108864 bytes"],
])("after a %s, waiting calls fail, sessions end, and a new server answers", async (tool, cause) => {
  await using bridge = await startBridge();
  const session = await bridge.session();
  const [first, helper] = [await bridge.ask("pid"), tool === "crash" && (await bridge.ask("helper"))];

  expect(await errorOf(await bridge.call(tool, {}, session))).toEqual(unavailable(cause));

  expect(await eventually(() => bridge.ask("pid"))).not.toBe(first);
  expect((await bridge.call("pid", {}, session)).status).toBe(404);
  for (const pid of [first, helper].filter(Boolean))
    await eventually(async () => expect(await isAlive(pid)).toBe(false));
});

test("one call that is never answered times out, and costs the others nothing", async () => {
  await using bridge = await startBridge(undefined, IMPATIENT);
  const first = await eventually(() => bridge.ask("pid"));

  expect(await errorOf(await bridge.call("ignore"))).toEqual(unavailable("did not answer in 1500 ms"));
  expect(JSON.parse(await bridge.ask("heard"))).toContain("notifications/cancelled");
  expect(await bridge.ask("pid")).toBe(first);
});

test("a server that has stopped reading is replaced, though every caller gave up before the deadline", async () => {
  await using bridge = await startBridge(undefined, IMPATIENT);
  const first = await eventually(() => bridge.ask("pid"));

  await bridge.call("freeze", {}, { signal: AbortSignal.timeout(500) }).catch(() => {});
  await eventually(() => expect(bridge.log).toContain("the MCP server hung"));
  expect(await eventually(() => bridge.ask("pid"))).not.toBe(first);
});

test.each([
  ["exits at once", { MISCHIEF: "exit" }, "WEATHER_KEY is not set"],
  ["says nothing", { MISCHIEF: "silent", CLAW_MCP_STDIO_REQUEST_TIMEOUT_MS: "50" }, "did not answer"],
  [
    "closes its output",
    { CLAW_MCP_STDIO_COMMAND: "sh", CLAW_MCP_STDIO_ARGS: '["-c", "exec >&-; sleep 600"]' },
    "closed its output",
  ],
  ["does not exist", { CLAW_MCP_STDIO_COMMAND: "no-such-server" }, "could not start"],
])("a server that %s is tried again, ever more slowly, while the bridge is unhealthy", async (_, env, reason) => {
  await using bridge = await startBridge(undefined, { ...env, CLAW_MCP_STDIO_RESTART_MAX_MS: "5000" });

  await eventually(() => expect(bridge.log.match(/(?<=again in )\d+/g)?.slice(0, 3)).toEqual(["20", "40", "80"]));
  expect(bridge.log).toContain(reason);
  expect((await bridge.call("pid")).status).toBe(503);
  expect((await bridge.healthcheck("CLAW_MCP_STDIO_ADDR")).status).toBe(1);
});

test("stopping the bridge stops the server and what that started", async () => {
  await using bridge = await startBridge();
  const pids = [await bridge.ask("pid"), await bridge.ask("helper")];
  expect((await bridge.healthcheck("CLAW_MCP_STDIO_ADDR")).status).toBe(0);
  expect(await Promise.all(pids.map(isAlive))).toEqual([true, true]);

  expect(await bridge.stop()).toBe(0);
  await eventually(async () => expect(await Promise.all(pids.map(isAlive))).toEqual([false, false]));
});

test.each([
  [{}, "CLAW_MCP_STDIO_COMMAND is not set"],
  [{ CLAW_MCP_STDIO_COMMAND: "npx", CLAW_MCP_STDIO_ARGS: "-y server" }, "CLAW_MCP_STDIO_ARGS must be a JSON list"],
])("a setting that cannot be read stops it at once: %j", async (env, message) => {
  expect(await run([binary("claw-mcp-stdio")], { env })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});
