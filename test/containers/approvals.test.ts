import { afterAll, beforeAll, expect, test } from "bun:test";
import { userInfo } from "node:os";
import { nodeImage } from "../support/containers/base-images.ts";
import { docker, SLOW, withEngine } from "../support/containers/engine.ts";
import { agentOfParrot, parrot, turn } from "../support/containers/parrot.ts";
import { testPod, webService } from "../support/containers/pod.ts";
import { eventually } from "../support/eventually.ts";

const LOG_EACH_BODY = `http.createServer((request, response) =>
  request.on("data", (body) => console.log(String(body))).on("end", () => response.end("filled"))).listen(8000)`;

const descriptor = {
  version: 2,
  tools: [
    { name: "trade", description: "Trades", inputSchema: { type: "object" }, http: { method: "POST", path: "/trade" } },
  ],
};

withEngine("a pod with approvals and no claw-api", () => {
  let pod;
  const step = (title, body) => test(title, body, SLOW);
  const trades = () => docker("logs", pod.containerOf("broker"));
  const waitingId = () =>
    eventually(async () => (await pod.json("approvals", "list")).approvals[0].id, { seconds: 60 });

  beforeAll(async () => {
    await nodeImage();
    const services = {
      trader: agentOfParrot({ tools: [{ service: "broker", approve: ["trade"] }] }),
      broker: {
        ...webService,
        command: ["node", "--eval", LOG_EACH_BODY],
        "x-claw": { "describe-file": "broker.json" },
      },
      provider: parrot,
    };
    pod = testPod(services, { "broker.json": descriptor });
    await pod.up();
  }, SLOW);
  afterAll(() => pod?.remove(), SLOW);

  step("a trade waits for approval and then runs once", async () => {
    expect(await pod.output("approvals", "list")).toBe("No calls are waiting.");
    const answer = turn(pod, "trader", 'CALL:broker_trade:{"qty":10}');
    const id = await waitingId();
    expect(await pod.output("approvals", "list")).toMatch(/trader calls broker.trade .*\n {4}\{\n {6}"qty": 10\n/);
    expect(await trades()).toBe("");

    expect(await pod.output("approvals", "approve", id)).toBe("Approved broker.trade for trader.");

    expect((await answer).prompt).toContain("filled");
    expect((await pod.claw("approvals", "approve", id)).stderr).toContain("no call with that id is waiting");
    expect(await trades()).toBe('{"qty":10}');
    expect(await pod.output("audit", "--type", "approval")).toContain(`decided_by=user:${userInfo().username}`);
  });

  step("a denied trade does not run, and the model is told why", async () => {
    const answer = turn(pod, "trader", 'CALL:broker_trade:{"qty":9000}');

    await pod.output("approvals", "deny", await waitingId(), "--reason", "Over the limit.");

    expect((await answer).prompt).toContain("Over the limit.");
    expect(await trades()).not.toContain("9000");
  });
});
