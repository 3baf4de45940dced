import { expect, test } from "bun:test";
import { agent, CLAWFILE, codes, compile, described } from "../language/support.ts";

const tools = [{ service: "api", approve: ["trade"] }];
const podOf = (block, keys, apiKeys) => ({
  services: { bot: agent({ tools, ...block }, keys), api: described(apiKeys) },
});

async function approvalsIn(block) {
  const { errors, context } = await compile(podOf(block));
  expect(errors).toEqual([]);
  return context("bot", "tools.json").tools.map(({ approval }) => approval?.timeout_ms);
}

test("`approve` marks the tools that it names, whatever other entries allow", async () => {
  expect(await approvalsIn({})).toEqual([undefined, 600_000]);
  expect(await approvalsIn({ tools: ["api", ...tools, "api"] })).toEqual([undefined, 600_000]);
  expect(await approvalsIn({ tools: [{ service: "api", approve: "all" }] })).toEqual([600_000, 600_000]);
  expect(await approvalsIn({ "tool-policy": { "approval-timeout-ms": 5000 } })).toEqual([undefined, 5000]);
});

test("a sealed agent may have approvals from a service that publishes a port", async () => {
  const pod = podOf({ egress: ["api.example.com"] }, {}, { ports: ["127.0.0.1:4000:4000"] });

  expect((await compile(pod)).errors).toEqual([]);
});

test.each([
  ["a misspelt tool", { approve: ["trades"] }],
  ["a tool in other letter case", { approve: "Trade" }],
  ["a tool that is not allowed", { allow: ["quote"], approve: ["trade"] }],
])("%s under `approve` is an error", async (_, entry) => {
  expect(codes((await compile(podOf({ tools: [{ service: "api", ...entry }] }))).errors)).toEqual(["unknown-tool"]);
});

test.each([
  ["a surface", podOf({ surfaces: ["service://api"] })],
  ["the agents' network", podOf({}, {}, { networks: ["claw-internal"] })],
  ["a network of the pod's own", podOf({}, { networks: ["default"] })],
  ...[
    { name: "demo_claw-internal" },
    { name: "${COMPOSE_PROJECT_NAME}_claw-internal", external: true },
    { external: { name: "demo_claw-internal" } },
  ].map((alias) => [
    `the agents' network as ${JSON.stringify(alias)}`,
    { ...podOf({}, {}, { networks: ["alias"] }), networks: { alias } },
  ]),
  [
    "two keys for one network",
    {
      ...podOf({}, { networks: ["a"] }, { networks: ["lan"] }),
      networks: { a: { name: "lan" }, lan: { external: true } },
    },
  ],
  [
    "the agents' network, named as the default one",
    { ...podOf(), networks: { "claw-internal": { name: "demo_default" } } },
  ],
  ["a published port", podOf({}, {}, { ports: ["4000:4000"] })],
  ["a port on the host's loopback", podOf({}, {}, { ports: ["127.0.0.1:4000:4000"] })],
  ["a port on its egress list", podOf({ egress: ["desk.lan:4000"] }, {}, { ports: ["4000:4000"] })],
  [
    "the service's name on its egress list",
    {
      services: {
        bot: agent({ tools: [{ service: "api.lan", approve: "all" }], egress: ["api.lan:4000"] }),
        "api.lan": described(),
      },
    },
  ],
  ["port 443 of a machine on its egress list", podOf({ egress: ["desk.lan"] }, {}, { ports: ["443:4000"] })],
  ["the container's name on its egress list", podOf({ egress: ["api.lan:4000"] }, {}, { container_name: "API.lan" })],
  ["the network that the proxy calls the service on", podOf({}, { networks: ["claw-to-api"] })],
  [
    "the network of claw-api, which both may call",
    {
      "x-claw": {
        master: "bot",
        principals: [{ name: "desk", verbs: ["approval.read"], services: ["bot"], "inject-into": "api" }],
      },
      ...podOf(),
    },
  ],
  [
    "being granted to the service, though sealed",
    {
      services: {
        bot: agent({ tools, egress: [] }, { expose: [4000] }),
        api: agent({ "describe-file": "api.json", surfaces: ["service://bot"] }, { expose: [4000] }),
      },
    },
  ],
  ["the Docker socket", podOf(), { files: { Clawfile: `${CLAWFILE}PRIVILEGE docker-socket true\n` } }],
  [
    "its own token for claw-api",
    { "x-claw": { master: "bot" }, ...podOf({ tools: [{ service: "claw-api", approve: ["restart"] }] }) },
  ],
])("a pod does not compile if the agent could get around an approval by %s", async (_, pod, options = undefined) => {
  const { errors, plan } = await compile(pod, options);

  expect(codes(errors)).toContain("approval-bypassable");
  expect(plan).toBeUndefined();
});
