import { expect, test } from "bun:test";
import { desk, trade } from "../approvals/desk.ts";
import { agent, compile } from "../language/support.ts";
import { eventually } from "../support/eventually.ts";
import { fakeProvider, providerError } from "../support/fake-provider.ts";
import { allow, startProxy } from "../support/proxy.ts";
import { toolService, withTools } from "../support/tool-service.ts";

const ERROR = 2;
const asJson = ({ url }) => ({ OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" });

function spansIn(collector) {
  const scopes = collector.calls.flatMap(({ raw }) => JSON.parse(raw).resourceSpans.flatMap((one) => one.scopeSpans));
  const plain = ({ key, value }) => [key, Object.values(value)[0]];
  return scopes.flatMap(({ spans }) =>
    spans.map((span) => ({ ...span, ...Object.fromEntries(span.attributes.map(plain)) })),
  );
}

test("a turn is one trace, with children for recall, feeds, rounds, approvals and tools, and no text", async () => {
  await using collector = toolService({});
  await using service = toolService({ memories: [{ text: "secret memory" }] });
  const script = [{ calls: [trade({ note: "secret argument" })] }, "secret answer"];
  await using pod = await desk(script, { env: asJson(collector), reply: { said: "secret result" } });
  const files = {
    "feeds.json": [{ name: "prices", source: "market", url: service.url }],
    "memory.json": { version: 1, service: "notes", base_url: service.url, recall: { path: "/r", timeout_ms: 9000 } },
  };
  pod.proxy.setAgent("bot", withTools(pod.tools, undefined, files));

  const answer = pod.proxy.chat("secret prompt");
  await pod.decide((await pod.waiting())[0], "approved");
  await answer;
  await pod.proxy.stop();

  const children = spansIn(collector);
  const turn = children.pop();
  expect(turn).toMatchObject({ name: "invoke_agent bot", "claw.history.id": pod.proxy.storedHistory()[0].id });
  expect(children.map(({ name }) => name).sort()).toEqual([
    "approval broker.trade",
    "chat gpt-4o",
    "chat gpt-4o",
    "execute_tool broker.trade",
    "retrieval prices",
    "search_memory",
  ]);
  for (const child of children) {
    expect(child).toMatchObject({ traceId: turn.traceId, parentSpanId: turn.spanId });
    expect(BigInt(child.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(turn.endTimeUnixNano));
  }
  expect(children.at(-1)).toMatchObject({
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai",
    "gen_ai.request.model": "gpt-4o",
    "gen_ai.usage.input_tokens": 1000,
    "gen_ai.usage.output_tokens": 100,
  });
  expect(JSON.stringify(collector.calls)).not.toContain("secret");
});

test("a failed round is marked, without the provider's words, and an agent cannot opt out of its trace", async () => {
  await using collector = toolService({});
  await using provider = fakeProvider([providerError(503, "secret"), "Hello."]);
  const agents = { bot: allow("openai/gpt-4o", "openai/gpt-4o-mini") };
  await using proxy = await startProxy({ provider, agents, env: asJson(collector) });
  const traceId = "ab".repeat(16);

  await proxy.chat("Hi", {}, { headers: { traceparent: `00-${traceId}-${"cd".repeat(8)}-00` } });
  await proxy.stop();

  expect(spansIn(collector)).toMatchObject([
    { name: "chat gpt-4o", status: { code: ERROR }, "error.type": "http_503" },
    { name: "chat gpt-4o-mini" },
    { name: "invoke_agent bot", links: [{ traceId }] },
  ]);
  expect(JSON.stringify(collector.calls)).not.toContain("secret");
});

test("spans go out as protobuf by default, under the standard variables", async () => {
  await using collector = toolService(() => new Response());
  await using provider = fakeProvider();
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=desk",
    OTEL_SERVICE_NAME: "desk-proxy",
    OTEL_BSP_SCHEDULE_DELAY: "10",
  };
  await using proxy = await startProxy({ provider, env });

  await proxy.chat();

  const headers = { "content-type": "application/x-protobuf", "x-team": "desk" };
  const raw = expect.stringContaining("desk-proxy");
  await eventually(() => expect(collector.calls[0]).toMatchObject({ url: "/v1/traces", headers, raw }), { seconds: 4 });
});

test.each([{ OTEL_SDK_DISABLED: "true" }, { OTEL_TRACES_EXPORTER: "none" }, { OTEL_TRACES_SAMPLER: "always_off" }])(
  "nothing is sent with %j",
  async (env) => {
    await using collector = toolService({});
    await using provider = fakeProvider();
    await using proxy = await startProxy({ provider, env: { ...asJson(collector), ...env } });

    expect((await proxy.chat()).status).toBe(200);
    await proxy.stop();

    expect(collector.calls).toEqual([]);
  },
);

test("a collector that refuses fails no turn, and is named in the log", async () => {
  await using collector = toolService(() => new Response("no", { status: 400 }));
  await using provider = fakeProvider();
  await using proxy = await startProxy({ provider, env: asJson(collector) });

  expect((await proxy.chat()).status).toBe(200);

  expect(await proxy.stop()).toBe(0);
  expect(proxy.stderr).toContain("traces were not exported");
});

test("a protocol that is not spoken stops the proxy at its start, with the way out", async () => {
  const env = { OTEL_TRACES_EXPORTER: "otlp", OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" };

  await expect(startProxy({ env })).rejects.toThrow("use http/protobuf or http/json");
});

test("the proxy is given a way to a collector in the pod", async () => {
  const bot = agent({ "cllama-env": { OTEL_EXPORTER_OTLP_ENDPOINT: "http://collector:4318" } });

  const { plan } = await compile({ services: { bot, collector: { image: "collector" } } });

  expect(plan.grants).toContainEqual(expect.objectContaining({ from: "cllama", to: "collector" }));
});
