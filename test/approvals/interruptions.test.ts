import { expect, test } from "bun:test";
import { held } from "../proxy/tools/pod.ts";
import { resultsIn, withTools } from "../support/tool-service.ts";
import { desk, quote, trade } from "./desk.ts";

const codes = (results) => results.map(({ error }) => error?.code ?? "ok");
const start = (pod, options) => pod.proxy.chat("Go", {}, options).catch((error) => error);

test("a hang-up denies, and the client's retry may ask again", async () => {
  await using pod = await desk([{ calls: [trade()] }, { calls: [trade()] }, "Done."]);
  const connection = new AbortController();
  start(pod, { signal: connection.signal });
  const [first] = await pod.waiting();

  connection.abort();
  await pod.waiting(0);
  expect(await pod.decide(first, "approved")).toBe(404);
  expect(pod.broker.calls).toEqual([]);

  const retry = start(pod);
  await pod.decide((await pod.waiting())[0], "approved");
  await retry;
  expect(codes(pod.results())).toEqual(["approval_denied", "ok"]);
  expect(pod.broker.calls).toHaveLength(1);
});

test("stopping the proxy denies, and the turn still ends with an answer", async () => {
  await using pod = await desk();
  const answer = start(pod);
  await pod.waiting();

  await pod.proxy.stop();

  expect((await answer).status).toBe(200);
  expect(pod.proxy.audit("approval").at(-1)).toMatchObject({ approval_status: "denied", decided_by: "proxy" });
  expect(pod.broker.calls).toEqual([]);
});

test("after a crash during the wait, the model is told what ran and what did not", async () => {
  await using pod = await desk([{ calls: [quote("A"), trade(), quote("B")] }, "Done."]);
  start(pod);
  const [call] = await pod.waiting();

  await pod.proxy.restart();
  expect(await pod.decide(call, "approved")).toBe(404);
  await start(pod);

  expect(codes(pod.results())).toEqual(["ok", "approval_denied", "approval_denied"]);
  expect(pod.broker.calls.map(({ url }) => url)).toEqual(["/quote"]);
});

test("after a crash while an approved call runs, it is not run again, and who approved it is on record", async () => {
  const slow = held();
  const script = [{ calls: [trade(), trade({ qty: 2 })] }, { calls: [trade()] }, "Done."];
  await using pod = await desk(script, { reply: slow.reply });
  start(pod);
  await pod.decide((await pod.waiting())[0], "approved");
  await slow.reached;

  await pod.proxy.restart();
  await start(pod);

  expect(codes(pod.results())).toEqual(["canceled", "approval_denied", "canceled"]);
  expect(pod.results()[0].error.message).toContain("may have taken effect");
  expect(pod.broker.calls).toHaveLength(1);
  expect(pod.proxy.audit("approval").at(-1)).toMatchObject({
    approval_status: "approved",
    decided_by: "user:operator",
  });
});

test("after a crash in the call that follows a denial, only that call is in doubt", async () => {
  const slow = held();
  await using pod = await desk([{ calls: [trade(), quote()] }, "Done."], { reply: slow.reply });
  start(pod);
  await pod.decide((await pod.waiting())[0], "denied");
  await slow.reached;

  await pod.proxy.restart();
  await start(pod);

  expect(codes(pod.results())).toEqual(["approval_denied", "canceled"]);
});

test("a quarantine ends the turn, even if the approval comes straight after it", async () => {
  await using pod = await desk([{ calls: [trade(), quote()] }, "Done."]);
  const answer = start(pod);
  const [call] = await pod.waiting();

  pod.proxy.home.write("governance/bot/quarantine.json", { quarantined: true });

  expect(await pod.decide(call, "approved")).toBe(404);
  await answer;
  expect(pod.proxy.audit("error")).toMatchObject([{ status_code: 403 }]);
  expect(pod.broker.calls).toEqual([]);
  expect(pod.provider.requests).toHaveLength(1);
});

test("taking the tool away denies its waiting call", async () => {
  await using pod = await desk();
  const answer = start(pod);
  await pod.waiting();

  pod.proxy.setAgent("bot", withTools(pod.tools.slice(0, 1)));
  await answer;

  expect(codes(resultsIn(pod.provider.requests[1]))).toEqual(["approval_denied"]);
  expect(pod.broker.calls).toEqual([]);
});
