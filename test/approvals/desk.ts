import { expect } from "bun:test";
import { ADMIN, adminJson } from "../proxy/admin/admin-client.ts";
import { eventually } from "../support/eventually.ts";
import { fakeProvider } from "../support/fake-provider.ts";
import { startProxy } from "../support/proxy.ts";
import { managedTool, resultsIn, toolService, withTools } from "../support/tool-service.ts";

export const trade = (args = { qty: 1 }) => ({ name: "broker_trade", args });
export const quote = (symbol = "ACME") => ({ name: "broker_quote", args: { symbol } });
export const tradeThenAnswer = (request) => (resultsIn(request).length > 0 ? "Done." : { calls: [trade()] });

/** A proxy whose agents may call `broker.quote` freely, and `broker.trade` with approval. */
export async function desk(script = tradeThenAnswer, { reply, policy, env, approval = {}, ids = ["bot"] } = {}) {
  const provider = fakeProvider(script);
  const broker = toolService(reply);
  const inputSchema = { type: "object", properties: { qty: { type: "integer" } } };
  const tools = [
    managedTool(broker, "broker.quote"),
    { ...managedTool(broker, "broker.trade", { inputSchema }), approval },
  ];
  const agents = Object.fromEntries(ids.map((id) => [id, withTools(tools, policy)]));
  const proxy = await startProxy({ provider, agents, env: { ...ADMIN, ...env } });
  const adminUrl = () => /admin API at (\S+)/.exec(proxy.stderr)[1];

  return {
    proxy,
    provider,
    broker,
    tools,
    adminUrl,
    /** What the model was last told of its calls. */
    results: () => resultsIn(provider.requests.at(-1)),
    /** The calls that wait, once there are `count`. */
    waiting: (count = 1) =>
      eventually(async () => {
        const { approvals } = await adminJson(proxy, "/approvals");
        expect(approvals).toHaveLength(count);
        return approvals;
      }),
    async decide({ id }, verdict, { reason, token = ADMIN.CLLAMA_UI_TOKEN } = {}) {
      const body = JSON.stringify({ verdict, by: "user:operator", reason });
      const headers = { authorization: `Bearer ${token}` };
      return (await fetch(`${adminUrl()}/approvals/${id}`, { method: "POST", headers, body })).status;
    },
    [Symbol.asyncDispose]: () => Promise.all([proxy, provider, broker].map((part) => part[Symbol.asyncDispose]())),
  };
}
