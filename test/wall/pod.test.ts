import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { NODE_IMAGE, nodeImage } from "../support/containers/base-images.ts";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { agentOfParrot, parrot, turn } from "../support/containers/parrot.ts";
import { testPod } from "../support/containers/pod.ts";
import { eventually } from "../support/eventually.ts";

const [FLOOR, BACK_ROOM, LOST] = ["900000000000000001", "900000000000000002", "900000000000000003"];
const PATIENT = { seconds: 60, everyMs: 500 };

const DISCORD = `import { mockDiscord, rateLimited } from "/mock-discord.mjs";
const channels = { "${FLOOR}": ["trader-token"], "${BACK_ROOM}": ["auditor-token"], "${LOST}": [] };
const discord = await mockDiscord({ channels, host: "0.0.0.0", port: 8000 });
discord.post("${FLOOR}", "the code word is heron");
for (let index = 0; index < 250; index++) discord.post("${FLOOR}", "tick " + index);
discord.post("${BACK_ROOM}", "between auditors");
discord.interruptions.push({ channel: "${FLOOR}", ...rateLimited(1) });
process.on("SIGHUP", () => discord.post("${FLOOR}", "breaking news"));`;

const listener = (id, token, channels) =>
  agentOfParrot(
    { handles: { discord: { id, guilds: [{ id: "1", channels }] } } },
    { environment: { DISCORD_BOT_TOKEN: token } },
  );

withEngine("a pod whose agents are in Discord channels", () => {
  let pod;

  beforeAll(async () => {
    await nodeImage();
    const services = {
      trader: listener("11", "trader-token", [FLOOR]),
      auditor: listener("12", "auditor-token", [BACK_ROOM, LOST]),
      provider: parrot,
      discord: {
        image: NODE_IMAGE,
        command: ["node", "/discord.mjs"],
        volumes: [
          "./discord.mjs:/discord.mjs:ro",
          `${join(import.meta.dir, "../support/mock-discord.mjs")}:/mock-discord.mjs:ro`,
        ],
        networks: ["claw-uplink"],
        stop_signal: "SIGKILL",
      },
    };
    pod = testPod(services, {
      "discord.mjs": DISCORD,
      ".env": "CLAW_WALL_DISCORD_BASE_URL=http://discord:8000/api/v10\nCLAW_WALL_POLL_INTERVAL=1\n",
    });
    await pod.up();
  }, SLOW);
  afterAll(() => pod?.remove(), SLOW);

  test(
    "an agent's prompt holds its own channel's messages, and the next turn what is new",
    async () => {
      const { prompt, conversation } = await eventually(async () => {
        const seen = await turn(pod, "trader", "What is going on?");
        expect(seen.prompt).toContain("backfill_status=complete");
        return seen;
      }, PATIENT);
      expect(prompt).toMatch(new RegExp(`source=${FLOOR}/\\d+\\] ana: tick 249\n`));
      expect(prompt).not.toContain("between auditors");

      await pod.output("compose", "kill", "--signal", "HUP", "discord");
      await eventually(async () => {
        const next = await turn(pod, "trader", "And now?", conversation);
        expect(next.prompt).toMatch(/kind=delta_tail .* messages=1 .*\n\n.* ana: breaking news\n/);
      }, PATIENT);
    },
    SLOW,
  );

  test(
    "the model finds an older message with the search tool, and none of another agent's channel",
    async () => {
      const search = (args) => turn(pod, "trader", `CALL:claw-wall_search_channel_context:${JSON.stringify(args)}`);
      await eventually(async () => expect((await search({ query: "code word" })).prompt).toContain("heron"), PATIENT);
      expect((await search({ query: "between", channels: [BACK_ROOM] })).prompt).toContain("channel_not_allowed");
    },
    SLOW,
  );

  test(
    "a lost channel shows in claw health",
    async () => {
      await eventually(async () => {
        const { stdout, status } = await pod.claw("health");
        expect(stdout).toMatch(new RegExp(`claw-wall +degraded +channel ${LOST}: the bot may not read it`));
        expect(status).toBe(1);
      }, PATIENT);
    },
    SLOW,
  );

  test("no agent is on a network with the wall", async () => {
    const networksOf = async (service) => new Set(Object.keys((await pod.inspect(service)).NetworkSettings.Networks));
    expect((await networksOf("trader")).intersection(await networksOf("claw-wall")).size).toBe(0);
  });
});
