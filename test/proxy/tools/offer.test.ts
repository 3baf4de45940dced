import { expect, test } from "bun:test";
import { managedTool, toolService } from "../../support/tool-service.ts";
import { proxyCalling } from "./one-call.ts";
import { shopPod } from "./pod.ts";

const namesIn = ({ body }) => body.tools.map((tool) => tool.function.name);

test("names that clash or are too long become distinct legal ones, which lead back to their tools", async () => {
  await using shop = toolService();
  const names = ["a.b", "a_b", `shop.${"x".repeat(65)}`, `shop.${"x".repeat(66)}`];
  await using model = await proxyCalling(names.map((name, index) => managedTool(shop, name, { path: `/${index}` })));

  await model.call("a.b");
  const shown = namesIn(model.provider.requests[0]);
  for (const name of shown) await model.call(name);

  expect(shown.slice(0, 2)).toEqual([`a_b_${Bun.SHA1.hash("a.b", "hex").slice(0, 8)}`, "a_b"]);
  for (const name of shown) expect(name).toMatch(/^[\w-]{1,64}$/);
  expect(shop.calls.map(({ url }) => url)).toEqual(["/0", "/0", "/1", "/2", "/3"]);
});

test("a runner keeps a name that is also a managed tool's", async () => {
  await using pod = await shopPod({ calls: [{ name: "shop_buy" }] });

  const response = await pod.proxy.chat("Go", { tools: [{ type: "function", function: { name: "shop_buy" } }] });

  expect((await response.json()).choices[0].finish_reason).toBe("tool_calls");
  expect(new Set(namesIn(pod.requests[0])).size).toBe(3);
  expect(pod.shop.calls).toEqual([]);
});

test("tools offered as `functions` are restated beside the managed ones", async () => {
  await using pod = await shopPod("Fine.");

  await pod.proxy.chat("Go", { functions: [{ name: "read" }], function_call: { name: "read" } });

  expect(namesIn(pod.requests[0])).toEqual(["read", "shop_buy", "shop_send"]);
  expect(pod.requests[0].body.tool_choice).toEqual({ type: "function", function: { name: "read" } });
  expect(pod.requests[0].body.functions).toBeUndefined();
});

test("requests that cannot have hidden rounds are refused with the way out", async () => {
  await using pod = await shopPod("Fine.");

  const several = await pod.proxy.chat("Go", { n: 2 });
  const stored = await pod.proxy.post("/v1/responses", {
    model: "openai/gpt-4o",
    input: "Go",
    conversation: "c",
  });

  expect([several.status, stored.status]).toEqual([400, 400]);
  expect(await several.text()).toContain("leave out n");
  expect(await stored.text()).toContain("send the whole input");
  expect(pod.requests).toEqual([]);
});

test("only a boolean marks a tool as terminal", async () => {
  await using shop = toolService();
  const annotations = { "x-claw.terminalOnSuccess": "true" };
  await using model = await proxyCalling([managedTool(shop, "shop.send", { annotations })]);

  expect((await model.call("shop_send")).ok).toBe(true);
  expect(model.proxy.interventions()).toEqual(["managed_tool_terminal_annotation_invalid:shop.send"]);
});
