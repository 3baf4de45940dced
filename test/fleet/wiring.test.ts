import { expect, test } from "bun:test";
import { ROUTES } from "#fleet/routes/routes";
import { agent, CLAWFILE, codes, compile } from "../language/support.ts";

const daily = { schedule: "0 9 * * *", message: "Report." };
const wakeable = { files: { Clawfile: `${CLAWFILE}CONFIGURE generic config set wake.command ["/wake"]\n` } };
const openclaw = { files: { Clawfile: CLAWFILE.replace("generic", "openclaw") } };

async function planned(pod, options) {
  const { plan, errors } = await compile(pod, options);
  expect(errors).toEqual([]);
  const file = (path) => JSON.parse(plan.files.find((one) => one.path === `.claw-runtime/${path}`).content);
  return { ...plan, file };
}

const mastered = (scout = {}) => ({
  "x-claw": { master: "chief" },
  services: { chief: agent({ tools: ["claw-api"] }), scout: agent(scout) },
});

test("each tool of a master is a route of claw-api, called with the master's token", async () => {
  const { file } = await planned(mastered());
  const { token, verbs } = file("claw-api/principals.json").principals.find(({ holder }) => holder === "chief");

  const calls = file("context/chief/tools.json").tools.map(({ execution }) => execution);

  expect(calls).toHaveLength(15);
  expect(ROUTES.map(({ method, path }) => `${method} ${path}`)).toEqual(
    expect.arrayContaining(calls.map(({ method, path }) => `${method} ${path.replace("{id}", ":id")}`)),
  );
  expect(new Set(calls.map(({ auth }) => auth.token))).toEqual(new Set([token]));
  expect(verbs).not.toContain("fleet.govern_self");
});

test("an agent is offered only the tools that its principal has verbs for", async () => {
  const { file } = await planned(mastered({ "claw-api": "self", tools: ["claw-api"] }));
  const methods = file("context/scout/tools.json").tools.map(({ execution }) => execution.method);
  const asksTooMuch = mastered({ "claw-api": "self", tools: [{ service: "claw-api", allow: "restart" }] });

  expect(new Set(methods)).toEqual(new Set(["GET"]));
  expect(codes((await compile(asksTooMuch)).errors)).toEqual(["unknown-tool"]);
  expect(codes((await compile(mastered({ tools: ["claw-api"] }))).errors)).toEqual(["no-principal"]);
});

test("every replica gets the image's invocations and the pod's", async () => {
  const files = { Clawfile: `${wakeable.files.Clawfile}INVOKE 0 8 * * * Wake up\n` };
  const bot = agent({ count: 2, invoke: [{ ...daily, to: "floor" }] }, { environment: { TZ: "Asia/Tokyo" } });

  const { invocations } = (await planned({ services: { bot } }, { files })).file("claw-api/schedule.json");

  expect(invocations.map(({ wake, message }) => `${wake.target} ${message}`)).toEqual([
    "bot-0 Wake up",
    "bot-0 Report.",
    "bot-1 Wake up",
    "bot-1 Report.",
  ]);
  expect(invocations[1]).toMatchObject({
    id: Bun.SHA256.hash("bot-0|pod|0 9 * * *|Report.", "hex").slice(0, 12),
    timezone: "Asia/Tokyo",
    wake: { adapter: "generic-exec", command: ["/wake"], environment: { CLAW_WAKE_TO: "floor" } },
  });
});

test("OpenClaw posts a scheduled answer to the channel that `to` names", async () => {
  const handles = { discord: { id: "1", guilds: [{ id: "10", channels: [{ id: "11", name: "floor" }] }] } };
  const bot = agent({ handles, invoke: [{ ...daily, to: "floor" }] }, { environment: { DISCORD_BOT_TOKEN: "x" } });

  const [{ wake }] = (await planned({ services: { bot } }, openclaw)).file("claw-api/schedule.json").invocations;

  expect(wake.command.slice(-3)).toEqual(["--deliver", "--reply-channel=discord", "--reply-to=channel:11"]);
});

test("a schedule that could never be carried out does not compile", async () => {
  const errorsOf = async (invocation, options) =>
    codes((await compile({ services: { bot: agent({ invoke: [invocation] }) } }, options)).errors);

  expect(await errorsOf(daily)).toEqual(["cannot-wake"]);
  expect(await errorsOf({ ...daily, to: "floor" }, openclaw)).toEqual(["unknown-destination"]);
});
