import { afterEach, beforeEach, expect, test } from "bun:test";
import { startApi } from "../fleet/support.ts";
import { ADMIN } from "../proxy/admin/admin-client.ts";
import { desk, tradeThenAnswer } from "./desk.ts";

const verbs = ["approval.read", "approval.decide"];
const principals = {
  risk: { verbs, pods: ["desk"] },
  watcher: { verbs: ["approval.read"], pods: ["desk"] },
  narrow: { verbs, services: ["scout"] },
  worker: { verbs, pods: ["desk"], holder: "worker" },
};

let pod, api, call, answer;

beforeEach(async () => {
  pod = await desk(tradeThenAnswer, { ids: ["worker-1"] });
  const env = { CLAW_CLLAMA_API_URL: pod.adminUrl(), CLAW_CLLAMA_API_TOKEN: ADMIN.CLLAMA_UI_TOKEN };
  api = await startApi({ principals, env });
  answer = pod.proxy.chat("Go", {}, { agent: "worker-1" }).catch((error) => error);
  [call] = await pod.waiting();
});
afterEach(() => Promise.all([pod, api].map((part) => part[Symbol.asyncDispose]())));

test.each([
  ["approve", "approved", 1],
  ["deny", "denied", 0],
])("a principal with the verb can %s a call, once, under its own name", async (action, verdict, runs) => {
  const decide = () => api.as("risk")(`/approvals/${call.id}/${action}`, { reason: "Checked." });
  expect(await api.as("watcher")("/approvals")).toEqual({ code: 200, approvals: [call] });

  expect(await decide()).toEqual({
    code: 200,
    approval: { ...call, verdict, by: "principal:risk", reason: "Checked." },
  });
  await answer;

  expect((await decide()).code).toBe(404);
  expect(pod.broker.calls).toHaveLength(runs);
  expect(pod.proxy.audit("approval", "worker-1").at(-1).decided_by).toBe("principal:risk");
});

test("neither the agent itself, the master, a reader nor a principal out of scope can approve", async () => {
  const approveAs = async (name, body = {}) => (await api.as(name)(`/approvals/${call.id}/approve`, body)).code;

  expect(await approveAs("worker")).toBe(403);
  expect(await approveAs("chief")).toBe(403);
  expect(await approveAs("watcher")).toBe(403);
  expect(await approveAs("narrow")).toBe(404);
  expect(await approveAs("risk", { by: "someone else" })).toBe(400);

  expect((await api.as("narrow")("/approvals")).approvals).toEqual([]);
  expect(await pod.waiting()).toEqual([call]);
});
