// claw-api beside the real proxy, sharing its folders as they do in a pod.
import { expect, test } from "bun:test";
import { linkSync, renameSync } from "node:fs";
import { VERBS } from "#contracts/fleet";
import { eventually } from "../support/eventually.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { startProxy } from "../support/proxy.ts";
import { container } from "./mock-engine.ts";
import { METADATA, startApi } from "./support.ts";

async function governedScout(metadata = {}) {
  const stack = new AsyncDisposableStack();
  const provider = stack.use(fakeProvider());
  const proxy = stack.use(await startProxy({ provider, agents: { scout: { ...METADATA, ...metadata } } }));
  const env = {
    CLAW_CONTEXT_ROOT: proxy.home.path("context"),
    CLAW_SESSION_HISTORY_DIR: proxy.home.path("history"),
    CLAW_GOVERNANCE_DIR: proxy.home.path("governance"),
  };
  proxy.home.write("governance/.keep", "");
  const api = stack.use(await startApi({ env }));
  const turn = async () => {
    const response = await proxy.chat("Hi", {}, { agent: "scout" });
    await response.text();
    return response.status;
  };
  return { api, provider, turn, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

test("an agent at its cap raises an alert, and goes on once the cap is raised", async () => {
  await using pod = await governedScout({ budget: { max_requests: 1, window: "1h" } });
  expect([await pod.turn(), await pod.turn()]).toEqual([200, 429]);
  await eventually(async () => expect(JSON.stringify(await pod.api.call("/fleet/alerts"))).toContain("its budget"));

  const { budget } = await pod.api.call("/fleet/budget/set", { claw_id: "scout", max_requests: 2 });

  expect(budget).toEqual({ max_requests: 2, window: "1h" });
  await eventually(async () => expect(await pod.turn()).toBe(200));
  expect(await pod.turn()).toBe(429);
});

test("a restricted agent is moved to the model that it keeps", async () => {
  await using pod = await governedScout();

  await pod.api.call("/fleet/model/restrict", { claw_id: "scout", allowed_models: ["openai/gpt-4o-mini"] });

  await eventually(async () => {
    await pod.turn();
    expect(pod.provider.requests.at(-1).body.model).toBe("gpt-4o-mini");
  });
});

test("a quarantined agent is stopped, refused by the proxy and by claw-api, and not restarted", async () => {
  await using pod = await governedScout();
  const { api } = pod;

  expect(await api.call("/fleet/quarantine", { service: "scout" })).toMatchObject({ quarantined: "scout", count: 1 });

  await eventually(async () => expect(await pod.turn()).toBe(403));
  expect((await api.as("scout")("/fleet/status")).code).toBe(403);
  expect((await api.call("/fleet/restart", { service: "scout" })).code).toBe(409);
  expect(api.engine.actions).toEqual(["stop desk-project-scout"]);
  expect(api.engine.containers.find(({ Id }) => Id.endsWith("scout")).RestartPolicy).toEqual({ Name: "no" });
});

test("a quarantine that a crash cut off is finished when claw-api starts", async () => {
  await using api = await startApi({ files: { "governance/scout/quarantine.json": { quarantined: true } } });

  expect(api.engine.actions).toEqual(["stop desk-project-scout"]);
});

test("a damaged budget override is not written over, and the refusal says how to remove it", async () => {
  const files = {
    "governance/scout/budget.json": '{"limit_usd": 1',
    "governance/worker-0/budget.json": { limit_usd: 1, max_requests: null, window: "" },
  };
  await using api = await startApi({ files });
  const raise = (claw_id) => api.call("/fleet/budget/set", { claw_id, max_requests: 9 });

  expect(await raise("scout")).toEqual({ code: 409, error: expect.stringContaining("claw release scout --limits") });
  expect(await raise("worker-0")).toMatchObject({ code: 200, budget: { limit_usd: 1, max_requests: 9 } });
});

test("claw-api ends, to be restarted, when the engine has left the socket that it has mounted", async () => {
  await using api = await startApi();
  const [socket, mounted] = ["engine.sock", "mounted.sock"].map((name) => api.home.path(name));
  linkSync(socket, mounted);

  api.engine.stop();
  renameSync(mounted, socket);

  expect(await api.child.exited).toBe(0);
});

test("a quarantine marks every replica, even when the engine is out of reach", async () => {
  await using api = await startApi();
  api.engine.stop();

  expect((await api.call("/fleet/quarantine", { service: "worker" })).code).toBe(502);

  for (const id of ["worker-0", "worker-1"])
    expect(JSON.parse(api.home.read(`governance/${id}/quarantine.json`))).toMatchObject({
      quarantined: true,
      by: "chief",
    });
});

test("a second change to a budget keeps the first", async () => {
  await using api = await startApi();

  await api.call("/fleet/budget/set", { claw_id: "worker-1", limit_usd: 1 });
  await api.call("/fleet/budget/set", { claw_id: "worker-1", max_requests: 9 });

  expect(JSON.parse(api.home.read("governance/worker-1/budget.json"))).toEqual({ limit_usd: 1, max_requests: 9 });
});

test("an agent changes neither its own limits nor a replica's, unless the pod grants that", async () => {
  const principals = {
    worker: { verbs: ["fleet.budget.set"], pods: ["desk"], holder: "worker" },
    scout: { verbs: VERBS, pods: ["desk"], holder: "scout" },
  };
  await using api = await startApi({ principals });
  const codeOf = async (caller, claw_id, change) =>
    (await api.call("/fleet/budget/set", { claw_id, ...change }, caller)).code;

  for (const change of [{ limit_usd: 500 }, { window: "1s" }, { behavior: "soft_alert" }])
    expect(await codeOf("chief", "chief", change)).toBe(403);
  expect((await api.call("/fleet/model/restrict", { claw_id: "chief", allowed_models: ["openai/gpt-4o"] })).code).toBe(
    403,
  );
  expect(await codeOf("worker", "worker-1", { limit_usd: 500 })).toBe(403);
  expect(await codeOf("scout", "scout", { limit_usd: 500 })).toBe(200);
});

test("every copy of a service that Compose scales is counted, restarted and quarantined", async () => {
  await using api = await startApi({ containers: ["db-1", "db-2"].map((Id) => container("db", { Id })) });
  const statusOfDb = async () => (await api.call("/fleet/status")).services.find(({ service }) => service === "db");

  expect(await statusOfDb()).toMatchObject({ count: 2, running: 2 });
  expect((await api.call("/fleet/restart", { service: "db" })).count).toBe(2);
  expect((await api.call("/fleet/quarantine", { service: "db" })).count).toBe(2);

  expect(api.engine.actions.toSorted()).toEqual(["restart db-1", "restart db-2", "stop db-1", "stop db-2"]);
  expect(await statusOfDb()).toMatchObject({ running: 0, status: "quarantined" });
});
