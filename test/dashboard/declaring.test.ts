import { expect, test } from "bun:test";
import { agent, codes, compile, described } from "../language/support.ts";

const portOf = ({ workload }) => workload("claw-api")?.loopbackPort?.outside;

test.each([
  [{}, {}, undefined],
  [{ dashboard: true }, {}, 8082],
  [{ dashboard: { port: 9000 } }, {}, 9000],
  [{}, { surfaces: ["service://clawdash"] }, 8082],
  [{ "surfaces-defaults": ["clawdash"] }, {}, 8082],
  [{ dashboard: false }, { surfaces: ["service://clawdash"] }, undefined],
  [{ master: "bot" }, {}, undefined],
])("a pod with %j and an agent with %j has its dashboard at %p", async (block, own, port) => {
  const compiled = await compile({ "x-claw": block, services: { bot: agent(own) } });

  expect(compiled.errors).toEqual([]);
  expect(portOf(compiled)).toBe(port);
});

test("the surface gives an agent no way to claw-api, and a stranger's image cannot ask for it", async () => {
  const own = await compile({ services: { bot: agent({ surfaces: ["service://clawdash"] }) } });
  const labels = { "claw.type": "generic", "claw.surface.0": "service://clawdash" };
  const services = { bot: { image: "theirs", "x-claw": { agent: "AGENTS.md" } } };
  const theirs = await compile({ services }, { images: { theirs: { labels } } });

  expect(own.plan.grants.filter(({ to }) => to === "claw-api")).toEqual([]);
  expect(portOf(theirs)).toBeUndefined();
});

test("the operator's variables can choose its port, and publish the proxy's admin port", async () => {
  const pod = (dashboard) => ({ "x-claw": { dashboard }, services: { bot: agent() } });
  const env = { CLAWDASH_ADDR: ":8083", CLLAMA_UI_PORT: "8181" };
  const chosen = await compile(pod(true), { env });

  expect([portOf(chosen), portOf(await compile(pod({ port: 9000 }), { env }))]).toEqual([8083, 9000]);
  expect(chosen.workload("cllama").loopbackPort).toEqual({ inside: 8081, outside: 8181 });
  expect((await compile(pod(true))).workload("cllama").loopbackPort).toBeUndefined();
  expect(codes((await compile(pod(true), { env: { CLLAMA_UI_PORT: "yes" } })).errors)).toEqual(["bad-value"]);
});

test("a port that cannot be is refused", async () => {
  const { errors } = await compile({ "x-claw": { dashboard: { port: 70_000 } }, services: { bot: agent() } });

  expect(codes(errors)).toHaveLength(1);
  expect(errors[0].message + errors[0].hint).toContain("65535");
});

test("the topology tells governed ways from direct ones, the operator's own networks included", async () => {
  const services = {
    sealed: agent({ tools: [{ service: "api", allow: ["quote"] }], egress: ["example.com"] }),
    open: agent({ surfaces: ["volume://notes"] }),
    api: described(),
    db: { image: "db", ports: ["5432:5432"] },
  };
  const { file } = await compile({ "x-claw": { dashboard: true }, services });

  const { reaches } = JSON.parse(file("claw-api/dashboard.json")).topology;

  expect(reaches.map(({ from, to, isProxied }) => `${from.name} ${isProxied ? "~" : ">"} ${to.name}`).sort()).toEqual([
    ...["cllama > openai", "open > cllama", "open > db", "open > notes", "open > the internet"],
    ...["sealed > cllama", "sealed ~ api", "sealed ~ example.com"],
  ]);
});
