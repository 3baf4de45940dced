import { describe, expect, test } from "bun:test";
import { eventually } from "../../support/eventually.ts";
import { providerError } from "../../support/fake-provider.ts";
import { allow } from "../../support/proxy.ts";
import { SDK_CLIENTS } from "../../support/sdk-clients.ts";
import { resultsIn } from "../../support/tool-service.ts";
import { buy, held, send, shopPod } from "./pod.ts";

const overloaded = providerError(503, "overloaded");

describe.each(SDK_CLIENTS)("$name", (client) => {
  const ask = ({ proxy }, fields) => client.ask(proxy, [client.user("Go")], fields);

  /** Starts a turn, and hangs up while its tool is running. */
  async function abandon(pod, tool) {
    const connection = new AbortController();
    const failure = ask(pod, { signal: connection.signal }).catch((error) => error);
    await tool.reached;
    connection.abort();
    await failure;
    // A round trip on a new connection, by which time the proxy has seen the old one close.
    await fetch(`${pod.proxy.url}/health`, { keepalive: false });
  }

  test("a failover after a tool has run goes on from its result", async () => {
    const fallback = client.dialect === "anthropic" ? "anthropic/claude-haiku-4-5" : "openai/gpt-4o-mini";
    await using pod = await shopPod([{ calls: [buy()] }, overloaded, "Done."], {
      agent: allow(client.model, fallback),
    });

    expect(await ask(pod)).toMatchObject({ text: "Done.", usage: { input: 2000 } });
    expect(pod.requests[2].body.model).toBe(fallback.split("/")[1]);
    expect(resultsIn(pod.requests[2])).toMatchObject([{ data: { order: 1 } }]);
    expect(pod.shop.calls).toHaveLength(1);
  });

  test("the client's retry goes on from the result, even after a restart and if the model calls again", async () => {
    await using pod = await shopPod([{ calls: [buy()] }, overloaded, { calls: [buy()] }, "Done."]);

    await expect(ask(pod)).rejects.toThrow("overloaded");
    await pod.proxy.restart();

    expect((await ask(pod)).text).toBe("Done.");
    expect(resultsIn(pod.requests[3]).map(({ data }) => data.order)).toEqual([1, 1]);
    expect(pod.shop.calls).toHaveLength(1);
  });

  test("a tool outlives a client that hangs up, is recorded, and the retry waits for it", async () => {
    const tool = held();
    await using pod = await shopPod([{ calls: [buy(), buy({ qty: 2 })] }, "Done."], tool);
    await abandon(pod, tool);

    const retry = ask(pod);
    await eventually(() => expect(pod.proxy.stdout).toContain("managed_turn_resumed"));
    tool.release();

    expect((await retry).text).toBe("Done.");
    expect(resultsIn(pod.requests[1])).toMatchObject([{ data: { order: 1 } }, { error: { code: "canceled" } }]);
    expect(pod.shop.calls).toHaveLength(1);
    const [abandoned] = await pod.proxy.history();
    expect(abandoned).toMatchObject({ status: "error", tool_trace: [{ tool_calls: [{ status: "ok" }, {}] }] });
  });

  test("a terminal tool that finishes after a hang-up is not run again by the retry", async () => {
    const tool = held();
    await using pod = await shopPod({ calls: [send] }, tool);
    await abandon(pod, tool);
    tool.release();
    await eventually(() => expect(pod.proxy.storedHistory()).toHaveLength(1));

    expect((await ask(pod)).text).toBe("");
    expect(pod.shop.calls).toHaveLength(1);
  });

  test("a call that the proxy died under is not run again, and the model is told that it may have run", async () => {
    const tool = held();
    await using pod = await shopPod([{ calls: [buy()] }, { calls: [buy()] }, "I will check."], tool);
    const failure = ask(pod).catch((error) => error);
    await tool.reached;
    await pod.proxy.restart("SIGKILL");
    await failure;

    expect((await ask(pod)).text).toBe("I will check.");
    const unknown = { error: { message: expect.stringContaining("may have taken effect") } };
    expect(resultsIn(pod.requests[2])).toMatchObject([unknown, unknown]);
    expect(pod.shop.calls).toHaveLength(1);
  });

  test("the same request from a client that is still waiting, or after an answer, is a turn of its own", async () => {
    const tool = held();
    await using pod = await shopPod((request) => (resultsIn(request).length > 0 ? "Done." : { calls: [buy()] }), tool);

    const first = ask(pod);
    await tool.reached;
    const second = ask(pod);
    await eventually(() => expect(pod.shop.calls).toHaveLength(2));
    tool.release();
    await Promise.all([first, second]);
    await ask(pod);

    expect(pod.shop.calls).toHaveLength(3);
  });
});
