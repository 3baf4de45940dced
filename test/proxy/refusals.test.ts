import { afterAll, beforeAll, expect, test } from "bun:test";
import { eventually } from "../support/eventually.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { SECRET, startProxy } from "../support/proxy.ts";

const CHAT = "/v1/chat/completions";
let provider;
let proxy;

beforeAll(async () => {
  provider = fakeProvider();
  const agents = { bot: {}, other: { token: `Bearer ${"cd".repeat(24)}` }, broken: { files: { "tools.json": "{" } } };
  proxy = await startProxy({ provider, agents, env: { CLLAMA_MAX_REQUEST_BYTES: "2000000" } });
});
afterAll(() => Promise.all([proxy[Symbol.asyncDispose](), provider[Symbol.asyncDispose]()]));

async function refusal(send) {
  const before = provider.requests.length;
  const response = await send();
  expect(provider.requests).toHaveLength(before);
  return { status: response.status, body: await response.json() };
}

test.each([
  ["no token", "", 401, "invalid bearer token"],
  ["another scheme", `Basic bot:${SECRET}`, 401, "invalid bearer token"],
  ["no secret", "Bearer bot:", 401, "invalid bearer token"],
  ["an id that climbs out of the folder", `Bearer ../context/bot:${SECRET}`, 401, "invalid bearer token"],
  ["a hidden id", `Bearer .proxy:${SECRET}`, 401, "invalid bearer token"],
  ["an endless id", `Bearer ${"a".repeat(4000)}:${SECRET}`, 401, "invalid bearer token"],
  ["an unknown agent", `Bearer nobody:${SECRET}`, 403, "agent context not found"],
  ["an id in another case", `Bearer BOT:${SECRET}`, 403, "agent context not found"],
  ["a secret cut short", `Bearer bot:${SECRET.slice(0, -2)}`, 403, "invalid agent secret"],
  ["a secret said twice", `Bearer bot:${SECRET}${SECRET}`, 403, "invalid agent secret"],
  ["another agent's secret", `Bearer other:${SECRET}`, 403, "invalid agent secret"],
  ["an agent whose files are malformed", `Bearer broken:${SECRET}`, 403, "malformed"],
])("%s is refused", async (_, authorization, status, message) => {
  const refused = await refusal(() => proxy.chat("Hi", {}, { headers: { authorization } }));

  expect(refused.status).toBe(status);
  expect(refused.body.error.message).toContain(message);
});

test("metadata may hold the bare secret", async () => {
  expect((await proxy.chat("Hi", {}, { headers: { authorization: `bearer other:${"cd".repeat(24)}` } })).status).toBe(
    200,
  );
});

test("a refused token is audited under no agent, and without its secret", async () => {
  await proxy.chat("Hi", {}, { headers: { authorization: "Bearer bot:guessed-secret" } });

  await eventually(() =>
    expect(proxy.audit("error", ".proxy")).toContainEqual(expect.objectContaining({ claimed_id: "bot" })),
  );
  expect(proxy.stdout).not.toContain("guessed-secret");
});

const withFields = (fields) => `{"model":"openai/gpt-4o","messages":[],${fields}}`;

test.each([
  ["an empty body", "", "invalid JSON body"],
  ["a list", "[]", "invalid JSON body"],
  ["null", "null", "invalid JSON body"],
  ["a body cut short", '{"model":"openai/gpt-4o","messages":[{"role"', "invalid JSON body"],
  ["text after the object", `${withFields('"a":1')} {}`, "text after the end"],
  ["bytes that are not UTF-8", Buffer.from(withFields('"user":"\xff"'), "latin1"), "invalid JSON body"],
  ["a repeated field", withFields('"model":"openai/o3"'), '"model" is given twice'],
  ["a repeated field behind an escape", withFields('"mod\\u0065l":"openai/o3"'), '"model" is given twice'],
  ["a repeated field in another case", withFields('"Model":"openai/o3"'), '"Model" is given twice'],
  ["a governed field in a spelling that Go would read", withFields('"ſtream":true'), 'must be spelled "stream"'],
  ["deep nesting", withFields(`"a":${"[".repeat(100_000)}`), "nested more than 256 deep"],
  ["a swarm of containers", withFields(`"a":[${"[],".repeat(600_000)}[]]`), "500000 values"],
  ["a swarm of numbers", withFields(`"a":[${"0,".repeat(600_000)}0]`), "500000 values"],
  ["no model", '{"messages":[]}', "missing model"],
  ["a model that is not text", '{"model":["openai/o3"],"messages":[]}', "model must be a string"],
  ["no messages", '{"model":"openai/gpt-4o","prompt":"Hi"}', "messages must be a list"],
  ["a message that is not an object", '{"model":"openai/gpt-4o","messages":["Hi"]}', "messages[0] must be an object"],
  ["a stream flag that is not a boolean", withFields('"stream":"true"'), "stream must be true or false"],
])("%s is a 400", async (_, body, message) => {
  const refused = await refusal(() => proxy.post(CHAT, body));

  expect(refused.status).toBe(400);
  expect(refused.body.error.message).toContain(message);
});

test("a body over the limit is a 413, whether or not it says its length", async () => {
  const large = "x".repeat(2_100_000);
  const headers = { authorization: `Bearer ${proxy.tokenOf()}` };
  const chunked = () =>
    fetch(proxy.url + CHAT, { method: "POST", headers, body: ReadableStream.from([Buffer.from(large)]) });

  for (const send of [() => proxy.chat(large), chunked]) {
    expect(await refusal(send)).toMatchObject({ status: 413, body: { error: { code: "request_too_large" } } });
  }
});

test("a refusal is in the caller's dialect", async () => {
  const { body } = await refusal(() => proxy.post("/v1/messages?beta=true", "{"));

  expect(body).toMatchObject({ type: "error", error: { type: "invalid_request_error" } });
});

test("no other route reaches a provider", async () => {
  for (const path of ["/v1/files", "/v1/batches", "/v1/responses/resp_1/cancel", "/v1/chat/completions/x"]) {
    expect((await refusal(() => proxy.post(path, "{}"))).status).toBe(404);
  }
  expect((await refusal(() => fetch(proxy.url + CHAT))).status).toBe(405);
});

test("a changed token takes effect with no restart", async () => {
  proxy.setAgent("late", {});
  expect((await proxy.chat("Hi", {}, { agent: "late" })).status).toBe(200);

  proxy.setAgent("late", { token: "late:another" });

  await eventually(async () => expect((await proxy.chat("Hi", {}, { agent: "late" })).status).toBe(403));
});
