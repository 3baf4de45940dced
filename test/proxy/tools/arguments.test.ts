import { describe, expect, test } from "bun:test";
import { managedTool, toolService } from "../../support/tool-service.ts";
import { proxyCalling } from "./one-call.ts";

const inputSchema = {
  type: "object",
  required: ["qty", "side"],
  properties: {
    qty: { type: "integer", minimum: 1, maximum: 100 },
    side: { enum: ["buy", "sell"] },
    limit: { type: "number", minimum: 0.01 },
    legs: { type: "array", items: { $ref: "#/$defs/leg" } },
    day: { type: "string", format: "date", pattern: "(?P<python>only)" },
  },
  $defs: { leg: { type: "object", required: ["ticker"] } },
};

test("arguments that break the schema are not run, and the model is told each place and cause", async () => {
  await using shop = toolService();
  await using model = await proxyCalling([managedTool(shop, "shop.trade", { inputSchema })]);
  const violationsOf = async (args) =>
    (await model.call("shop_trade", args)).error.details.violations.map(({ path, code }) => `${path} ${code}`);

  expect(await violationsOf({ qty: "2", side: "hold", legs: [{}] })).toEqual([
    "qty wrong_type",
    "side invalid_enum",
    "legs.0.ticker missing_required",
  ]);
  expect(await violationsOf({ qty: 101 })).toEqual(["side missing_required", "qty invalid_value"]);
  expect(await violationsOf({ qty: 1, side: "buy", legs: Array(20).fill({}) })).toHaveLength(8);
  expect((await model.call("shop_trade", "[]")).error.code).toBe("invalid_arguments");
  expect(shop.calls).toEqual([]);
  expect(model.proxy.interventions()).toContain("managed_tool_schema_rejected:shop.trade");
  expect((await model.call("shop_trade", { qty: 1, side: "buy", day: "today" })).ok).toBe(true);
});

test("a schema that cannot be applied refuses the call, until the operator switches checking off", async () => {
  await using shop = toolService();
  const broken = { type: "object", properties: { qty: { $ref: "#/$defs/gone" } } };
  await using model = await proxyCalling([managedTool(shop, "shop.trade", { inputSchema: broken })]);

  expect((await model.call("shop_trade", { qty: 1 })).error.details.violations).toMatchObject([
    { code: "unusable_schema" },
  ]);
  await model.proxy.restart("SIGTERM", { CLLAMA_TOOL_SCHEMA_VALIDATION: "off" });
  expect((await model.call("shop_trade", { qty: 1 })).ok).toBe(true);
});

test("an optional number at its minimum is removed for listed models alone", async () => {
  await using shop = toolService();
  const env = { CLLAMA_TOOL_ARG_PRUNE_SENTINELS: "xai/grok, OpenAI/gpt-4" };
  await using model = await proxyCalling([managedTool(shop, "shop.trade", { inputSchema })], { env });
  const args = { qty: 1, side: "buy", limit: 0.01 };

  await model.call("shop_trade", args);
  await model.proxy.restart("SIGTERM", { CLLAMA_TOOL_ARG_PRUNE_SENTINELS: "xai/grok" });
  await model.call("shop_trade", args);

  expect(shop.calls.map(({ raw }) => JSON.parse(raw))).toEqual([{ qty: 1, side: "buy" }, args]);
  expect(model.proxy.interventions()).toEqual(["managed_tool_args_pruned:shop.trade:limit"]);
});

describe("claw-wall's tools", () => {
  const found = { status: "not_in_buffer", messages: [{}, {}], retained_coverage: { buffer_size: 40 } };
  const files = { "channels-allowlist.json": { version: 1, channels: ["1", "1234567890123456789"] } };

  test("say who is asking, and their result is headed and audited", async () => {
    await using wall = toolService(found);
    await using model = await proxyCalling([managedTool(wall, "claw-wall.search")], { files });

    const [heading, result] = (await model.callForText("claw-wall_search", { channels: " 1," })).split("\n");
    await model.callForText("claw-wall_search", '{"channels":[1234567890123456789]}');
    await model.callForText("claw-wall_search", {});

    expect(heading).toBe(
      "[channel-tool] kind=tool_call name=claw-wall_search status=not_in_buffer source=claw-wall channels=1",
    );
    expect(JSON.parse(result).data).toEqual(found);
    expect(wall.calls[0].headers["x-claw-id"]).toBe("bot");
    expect(wall.calls.map(({ raw }) => JSON.parse(raw).channels.join())).toEqual([
      "1",
      "1234567890123456789",
      "1,1234567890123456789",
    ]);
    expect(model.proxy.audit("channel_context_op")[0]).toMatchObject({
      kind: "tool_call",
      channels: ["1"],
      retained: 40,
      returned: 2,
    });
  });

  test.each([
    ["channel_not_allowed", files],
    ["channel_allowlist_unavailable", {}],
  ])("are not run beyond the agent's channels: %s", async (code, files) => {
    await using wall = toolService(found);
    await using model = await proxyCalling([managedTool(wall, "claw-wall.search")], { files });

    const [, result] = (await model.callForText("claw-wall_search", { channels: ["1", "2"] })).split("\n");

    expect(JSON.parse(result)).toMatchObject({ status_code: 403, error: { code } });
    expect(wall.calls).toEqual([]);
  });
});
