import { afterAll, beforeAll, expect, test } from "bun:test";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { eventually } from "../support/eventually.ts";
import { calling, upExample } from "./example-pod.ts";

const [BOT, OPERATOR] = ["100000000000000001", "100000000000000002"];
const [COMMUNITY, STAFF] = ["200000000000000001", "200000000000000002"];
const CHANNELS = ["300000000000000001", "300000000000000002", "300000000000000003"];

withEngine("the openclaw example", () => {
  let pod;

  beforeAll(async () => {
    const channels = Object.fromEntries(CHANNELS.map((id) => [id, ["your-discord-bot-token"]]));
    const discord = { network: "claw-uplink", channels };
    pod = await upExample("openclaw", { discord, env: "CLAW_WALL_POLL_INTERVAL=1s" });
  }, SLOW);
  afterAll(() => pod?.remove(), SLOW);

  test("gives OpenClaw each server's own rules, a fallback and a skill", async () => {
    const config = JSON.parse((await pod.shell("helpdesk", "cat $OPENCLAW_CONFIG_PATH")).stdout);
    const { guilds, ...discord } = config.channels.discord;

    expect(discord).toMatchObject({ groupPolicy: "allowlist", dmPolicy: "allowlist", allowFrom: [OPERATOR] });
    expect(guilds[COMMUNITY]).toMatchObject({ requireMention: true });
    expect(guilds[COMMUNITY]).not.toHaveProperty("users");
    expect(guilds[STAFF]).toMatchObject({ requireMention: false, users: [OPERATOR, BOT] });
    expect(Object.values(guilds).flatMap(({ channels }) => Object.keys(channels))).toEqual(CHANNELS);
    expect(config.agents.defaults.model.fallbacks).toEqual([expect.stringContaining("haiku")]);
    expect((await pod.shell("helpdesk", "cat /claw/skills/triage/SKILL.md")).stdout).toContain("# Triage");
  });

  test(
    "shows the agent what was said in its channels, and lets it search them",
    async () => {
      await pod.fetchFrom("discord", `http://localhost:8000/say/${CHANNELS[1]}`, {
        method: "POST",
        body: "My kettle leaks.",
      });

      const search = calling("search_channel_context", { query: "kettle", channels: [CHANNELS[1]] });
      await eventually(async () =>
        expect(await pod.output("invoke", "helpdesk", search)).toContain("My kettle leaks."),
      );
      await eventually(
        async () => {
          await pod.output("invoke", "helpdesk", "What has been asked today?");
          expect(await pod.lastPrompt("helpdesk")).toContain("My kettle leaks.");
        },
        { seconds: 60, everyMs: 500 },
      );
    },
    SLOW,
  );

  test("has a digest on its schedule, which wakes the agent", async () => {
    const listed = await pod.output("api", "schedule", "list", "--json");
    expect(listed).toContain("Morning digest");
    expect(listed).toContain(CHANNELS[2]);

    await pod.output("api", "schedule", "fire", /"id": *"([^"]+)"/.exec(listed)[1]);
    await eventually(async () => expect(await pod.lastPrompt("helpdesk")).toContain("that have no answer yet"));
  });
});
