import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { fakeProvider } from "../../support/fake-provider.ts";
import { folder } from "../../support/folder.ts";
import { startProxy } from "../../support/proxy.ts";
import { holdConversation } from "../../support/real-runners/conversation.ts";
import { prefixLosses } from "../../support/real-runners/prefix.ts";
import { REAL_RUNNERS } from "../../support/real-runners/runners.ts";

// The first run installs the runners.
setDefaultTimeout(600_000);

describe.each(REAL_RUNNERS)("$name", (runner) => {
  test("mixes its own tools with managed HTTP and MCP ones, in a transcript that only grows", async () => {
    const { runs, requests, orders, history } = await holdConversation(runner);

    expect(runs).toMatchObject([
      { status: 0, stdout: expect.stringContaining("The tea is ordered.") },
      { status: 0, stdout: expect.stringContaining("Five crates in all.") },
    ]);
    expect(orders).toMatchObject([{ raw: '{"qty":2}' }]);
    expect(requests).toHaveLength(7);
    expect(history.map(({ usage }) => usage.total_rounds)).toEqual([2, 2, 1, 2]);
    const once = ["Asking the shop.", "A-17", "Two crates of tea.", "Echo: tea", "The sum of 2 and 3 is 5."];
    for (const words of once) expect([words, requests.at(-1).raw.split(words).length - 1]).toEqual([words, 1]);
    // OpenClaw itself ends each request with a note that it leaves out of the next.
    const lost = prefixLosses(requests).flatMap(({ lost }) => lost);
    expect(lost.filter((part) => !part.includes('"text":"<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>'))).toEqual([]);
  });

  test("gives up after one request when its budget is spent", async () => {
    using home = folder({ "work/.keep": "" });
    await using provider = fakeProvider();
    await using proxy = await startProxy({ provider, agents: { bot: { budget: { limit_usd: 0.001, window: "1h" } } } });
    await proxy.chat();
    const say = await runner.start({ home, url: proxy.url, token: proxy.tokenOf() });

    const { status } = await say("Hello");

    expect(status).not.toBe(0);
    expect(proxy.audit("error")).toMatchObject([{ status_code: 429 }]);
    expect(provider.requests).toHaveLength(1);
  });
});
