import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { fakeProvider } from "../../support/fake-provider.ts";
import { allow, startProxy } from "../../support/proxy.ts";

/** The promise is about time. A busy machine only makes this longer, which cannot fail a test. */
const oneSecond = () => Bun.sleep(1000);

test("within a second, a quarantine stops one agent, and lifting it lets the agent go on", async () => {
  await using provider = fakeProvider();
  await using proxy = await startProxy({ provider, agents: { bot: {}, other: {} } });
  await proxy.chat();

  proxy.home.write("governance/bot/quarantine.json", { quarantined: true, at: "2027-01-01T00:00:00Z", by: "master" });
  await oneSecond();

  const refused = await proxy.chat();
  expect([refused.status, refused.headers.get("x-should-retry")]).toEqual([403, "false"]);
  expect((await proxy.post("/v1/embeddings", { model: "openai/text-embedding-3-small", input: "a" })).status).toBe(403);
  expect(provider.requests).toHaveLength(1);
  expect(proxy.interventions()).toEqual(["quarantined", "quarantined"]);
  expect((await proxy.chat("Hi", {}, { agent: "other" })).status).toBe(200);

  rmSync(proxy.home.path("governance/bot/quarantine.json"));
  await oneSecond();

  expect((await proxy.chat()).status).toBe(200);
}, 20_000);

test("within a second, a restriction narrows an agent's models, and it can never widen them", async () => {
  await using provider = fakeProvider();
  const policy = allow("openai/gpt-4o", "openai/gpt-4o-mini");
  await using proxy = await startProxy({ provider, agents: { bot: policy, other: policy, free: {} } });
  const restrict = (id, ...allowed_models) =>
    proxy.home.write(`governance/${id}/model-restrict.json`, { allowed_models });
  for (const agent of ["bot", "other", "free"]) await proxy.chat("Hi", {}, { agent });

  restrict("bot", "openai/gpt-4o-mini", "openai/o3");
  restrict("other", "openai/o3");
  restrict("free", "openai/gpt-4o-mini");
  await oneSecond();

  await proxy.chat();
  await proxy.chat("Hi", { model: "openai/o3" });
  await proxy.chat("Hi", {}, { agent: "free" });
  expect((await proxy.chat("Hi", { model: "openai/o3" }, { agent: "other" })).status).toBe(400);
  expect(provider.requests.slice(3).map(({ body }) => body.model)).toEqual(Array(3).fill("gpt-4o-mini"));
}, 20_000);
