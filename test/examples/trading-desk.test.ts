import { afterAll, beforeAll, expect, test } from "bun:test";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { calling, upExample } from "./example-pod.ts";

const ORDER = { symbol: "ALPHA", side: "buy", shares: 10, reason: "It fell." };

function edit(services) {
  // The stand-in answers only OpenClaw's health check.
  for (const agent of ["analyst", "scanner", "risk", "clerk"]) services[agent].healthcheck = { disable: true };
}

withEngine("the trading desk", () => {
  let pod;

  beforeAll(async () => {
    const channels = { "300000000000000001": ["your-trader-bot-token", "your-analyst-bot-token"] };
    pod = await upExample("trading-desk", { discord: { network: "claw-uplink", channels }, edit });
  }, SLOW);
  afterAll(() => pod?.remove(), SLOW);

  /** One turn with the agent's own token, from its own container. */
  async function ask(agent, content) {
    const token = (await pod.shell(agent, "printenv CLLAMA_TOKEN")).stdout.trim();
    const body = JSON.stringify({ messages: [{ role: "user", content }] });
    const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body };
    const { text } = await pod.fetchFrom(agent, "http://cllama:8080/v1/chat/completions", request);
    return JSON.parse(text).choices[0].message.content;
  }

  test("the trader's order is filled under its name, and shows in the clerk's tool and in the book", async () => {
    await pod.output("invoke", "trader", calling("place_order", ORDER));

    expect(await ask("clerk", calling("list_orders"))).toContain('"trader":"trader","symbol":"ALPHA"');
    expect(await pod.lastPrompt("clerk")).toContain("10 ALPHA: $");
  });

  test.each([
    [{ shares: 1000 }, "no order may pass $10,000.00"],
    [{ side: "sell", symbol: "BRAVO" }, "holds only 0 BRAVO"],
    [{ symbol: "ZULU" }, "there is no stock ZULU"],
  ])("the API refuses an order with %j", async (change, reason) => {
    expect(await pod.output("invoke", "trader", calling("place_order", { ...ORDER, ...change }))).toContain(reason);
  });

  test("the other agents get the pod's defaults, and cannot trade", async () => {
    expect(await ask("scanner", calling("get_prices", { symbol: "DELTA" }))).toMatch(/\[(\d+(\.\d+)?,){23}/);
    expect(await ask("risk", calling("place_order", ORDER))).toBe("Nothing to call.");
    expect(await pod.lastPrompt("risk")).toMatch(/CHARLIE \$\d/);
    expect(await pod.lastPrompt("risk")).toContain("made-up money");

    const networksOf = async (service) => Object.keys((await pod.inspect(service)).NetworkSettings.Networks);
    const [agent, api] = await Promise.all(["risk", "trading-api"].map(networksOf));
    expect(agent.filter((network) => api.includes(network))).toEqual([]);
  });

  test("every agent is on the schedule", async () => {
    const listed = await pod.output("api", "schedule", "list", "--table");
    for (const agent of ["trader", "analyst", "scanner", "risk", "clerk"]) expect(listed).toContain(agent);
  });
});
