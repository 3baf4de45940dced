import { expect, test } from "bun:test";
import { desk, quote, trade } from "../approvals/desk.ts";
import { ADMIN, admin } from "../proxy/admin/admin-client.ts";
import { fakeProvider, providerError } from "../support/fake-provider.ts";
import { startProxy } from "../support/proxy.ts";

/** Values by series. A line that is not a sample, or a series that comes twice, fails the test. */
async function scrape(proxy) {
  const text = await (await admin(proxy, "/metrics")).text();
  const lines = text.split("\n").filter((line) => line && !line.startsWith("#"));
  const samples = lines.map((line) => /^(\w+\{(?:\w+="(?:[^"\\]|\\[\\"n])*",?)+\}) ([\d.e-]+)$/.exec(line).slice(1));
  const series = Object.fromEntries(samples.map(([name, value]) => [name, Number(value)]));
  expect(Object.keys(series)).toHaveLength(lines.length);
  return series;
}

test("metrics count an agent's turns, tokens, cost, tools and approvals", async () => {
  await using pod = await desk([{ calls: [quote(), trade()] }, "Done.", providerError(500, "down")]);
  const answer = pod.proxy.chat("Go");
  const [call] = await pod.waiting();
  expect(await scrape(pod.proxy)).toMatchObject({ 'cllama_approvals_waiting{agent="bot"}': 1 });
  await pod.decide(call, "denied");
  await answer;
  await pod.proxy.chat("Again");

  const model = '{agent="bot",provider="openai",model="gpt-4o"}';
  expect(await scrape(pod.proxy)).toMatchObject({
    'cllama_turns_total{agent="bot",status="200"}': 1,
    'cllama_turns_total{agent="bot",status="500"}': 1,
    'cllama_turn_duration_seconds_bucket{agent="bot",le="300"}': 2,
    'cllama_turn_duration_seconds_bucket{agent="bot",le="+Inf"}': 2,
    'cllama_turn_duration_seconds_count{agent="bot"}': 2,
    [`cllama_model_calls_total${model}`]: 2,
    [`cllama_input_tokens_total${model}`]: 2000,
    [`cllama_output_tokens_total${model}`]: 200,
    [`cllama_cost_usd_total${model}`]: 0.007,
    'cllama_tool_calls_total{agent="bot",tool="broker.quote"}': 1,
    'cllama_tool_errors_total{agent="bot",tool="broker.trade"}': 1,
    'cllama_approvals_total{agent="bot",verdict="denied"}': 1,
    'cllama_approvals_waiting{agent="bot"}': 0,
  });
});

test("model names that an agent makes up can neither break the format nor add series without end", async () => {
  await using provider = fakeProvider();
  await using proxy = await startProxy({ provider, env: ADMIN });
  const names = ['a"} 1\nforged{a="', "a\\", "a\ud800", "a\ud801", ...Array.from({ length: 300 }, (_, n) => `m${n}`)];
  for (const name of names) await proxy.chat("Hi", { model: `openai/${name}` });

  const calls = Object.entries(await scrape(proxy)).filter(([name]) => name.startsWith("cllama_model_calls_total"));

  expect(calls).toHaveLength(257);
  expect(calls.reduce((sum, [, value]) => sum + value, 0)).toBe(names.length);
});

test("metrics need a token that no agent has, and the scraper's token opens nothing else", async () => {
  await using proxy = await startProxy({ env: { ...ADMIN, CLLAMA_METRICS_TOKEN: "scraper" } });
  const status = async (path, token) => (await admin(proxy, path, { token })).status;

  expect(await status("/metrics", "")).toBe(401);
  expect(await status("/metrics", proxy.tokenOf())).toBe(401);
  expect((await fetch(`${proxy.url}/metrics`)).status).toBe(404);
  expect(await status("/metrics", "scraper")).toBe(200);
  expect(await status("/approvals", "scraper")).toBe(401);
});
