import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { fakeProvider, providerError, sse } from "../support/fake-provider.ts";
import { modelReply } from "../support/model-replies.ts";
import { allow, jsonLines, startProxy } from "../support/proxy.ts";

const AGENTS = 200;
const STREAMS = 1000;
/** Waves that end in `kill -9`, and then waves in one process. Raise SOAK_WAVES for a longer run. */
const CRASHES = 2;
const WAVES = Number(process.env.SOAK_WAVES ?? 8);

// A finished turn costs $0.001, and a call holds $0.1 until it ends.
const prices = { "openai/main": { input: 0, output: 10 }, "openai/spare": { input: 0, output: 10 } };
const HOLD_NANOS = 1e8;
const agent = { ...allow("openai/main", "openai/spare"), prices, budget: { limit_usd: 1e4, window: "24h" } };
const ids = Array.from({ length: AGENTS }, (_, index) => `agent-${index}`);

test("200 agents and 1,000 open streams, with faults and crashes, leave every turn once and the ledger whole", async () => {
  let wave;
  await using provider = fakeProvider(({ path, body }) => {
    provider.requests.length = 0;
    const { open, allOpen } = wave;
    const serial = Number(/turn-(\d+)/.exec(body.messages.at(-1).content)[1]);
    if (serial % 10 === 1 && body.model === "main") return providerError(503, "overloaded")();
    const [first, second, ...rest] = modelReply(path, "All is well here.").events;
    open.add(serial);
    if (open.size === STREAMS) allOpen.resolve();
    const ending = { 2: ['data: {"error":{"message":"lost"}}\n\n'], 3: [] }[serial % 10] ?? rest;
    return sse([first, second, allOpen.promise.then(() => Bun.sleep(serial % 500)), ...ending]);
  });
  await using proxy = await startProxy({ provider, agents: Object.fromEntries(ids.map((id) => [id, agent])) });
  const finished = new Set();
  const cutOff = new Set();
  const megabytes = [];

  for (let number = 0; number < CRASHES + WAVES; number++) {
    wave = { open: new Set(), allOpen: Promise.withResolvers() };
    const serials = Array.from({ length: STREAMS }, (_, index) => number * STREAMS + index);
    const turns = serials.map(async (serial) => {
      const text = await stream(proxy, ids[serial % AGENTS], serial);
      if (text.endsWith("data: [DONE]\n\n")) finished.add(serial);
      else if (!text.includes("event: error")) cutOff.add(serial);
    });
    if (number < CRASHES) await turns[250].then(() => proxy.restart("SIGKILL"));
    await Promise.all(turns);
    proxy.stdout = "";
    if (number >= CRASHES && process.platform === "linux") megabytes.push(residentMegabytes(proxy.child.pid));
  }
  await proxy.stop();

  const recorded = ids
    .flatMap((id) => proxy.storedHistory(id))
    .filter(({ status }) => status !== "error")
    .map((line) => Number(/turn-(\d+)/.exec(JSON.stringify(line.request))[1]));
  expect(new Set(recorded).size).toBe(recorded.length);
  expect([...finished.difference(new Set(recorded))]).toEqual([]);
  // A crash can come between a turn's line and its last byte, and nothing else may be recorded as finished.
  expect([...new Set(recorded).difference(finished).difference(cutOff)]).toEqual([]);
  expect([finished.size >= WAVES * STREAMS * 0.8, cutOff.size > 0]).toEqual([true, true]);

  const { audited, ledger } = totals(proxy);
  // Each call that a crash cut off is charged its hold. One that was settled just before the crash is not in the audit.
  const unaudited = ledger.requests - audited.requests;
  const held = Math.floor((ledger.nanos - audited.nanos) / HOLD_NANOS);
  expect(ledger.requests).toBe((CRASHES + WAVES) * STREAMS);
  expect(unaudited).toBeLessThanOrEqual(cutOff.size);
  expect(ledger.nanos - audited.nanos - held * HOLD_NANOS).toBeLessThanOrEqual((unaudited - held) * 0.02e9);
  expect(held).toBeWithin(1, unaudited + 1);

  console.log(
    `soak: ${finished.size} finished, ${cutOff.size} cut off, ${held} holds charged; MB after each wave: ${megabytes}`,
  );
  const half = megabytes.length >> 1;
  if (half > 0) expect(Math.max(...megabytes.slice(half))).toBeLessThan(Math.max(...megabytes.slice(0, half)) * 1.35);
}, 900_000);

const sockets = new Agent({ keepAlive: false });

/** The text of one streamed turn, however it ends. `fetch` would open only 256 at once. */
function stream(proxy, id, serial) {
  const messages = [{ role: "user", content: `turn-${serial} ${"word ".repeat(400)}` }];
  const options = { method: "POST", agent: sockets, headers: { authorization: `Bearer ${proxy.tokenOf(id)}` } };
  return new Promise((resolve) => {
    let text = "";
    const read = (response) =>
      response
        .on("data", (chunk) => (text += chunk))
        .on("error", () => {})
        .on("close", () => resolve(text));
    request(`${proxy.url}/v1/chat/completions`, options, read)
      .on("error", () => resolve(text))
      .end(JSON.stringify({ model: "openai/main", max_tokens: 10_000, stream: true, messages }));
  });
}

function totals(proxy) {
  const sum = (charges) => ({
    nanos: charges.reduce((total, { nanos }) => total + nanos, 0),
    requests: charges.reduce((total, { requests }) => total + requests, 0),
  });
  const events = ids.flatMap((id) => proxy.audit(undefined, id)).filter((event) => event.cost_usd !== undefined);
  const charges = ids.flatMap((id) => {
    const [, ...records] = jsonLines(proxy.home.read(`history/${id}/ledger.jsonl`));
    const settled = new Set(records.map((record) => record.settles));
    return records.filter((record) => record.hold === undefined || !settled.has(record.hold));
  });
  return {
    audited: sum(events.map((event) => ({ nanos: Math.round(event.cost_usd * 1e9), requests: 1 }))),
    ledger: sum(charges),
  };
}

function residentMegabytes(pid) {
  return Math.round(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024);
}
