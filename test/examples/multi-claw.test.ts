import { afterAll, beforeAll, expect, test } from "bun:test";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { upExample } from "./example-pod.ts";

withEngine("the multi-claw example", () => {
  let pod;
  const site = (path) => pod.fetchFrom("site", `http://localhost:8000${path}`);

  beforeAll(async () => {
    pod = await upExample("multi-claw");
    await pod.shell("writer", "cd /mnt/handbook && echo Ask your lead. >holidays.md && ln -s /etc/passwd link.md");
  }, SLOW);
  afterAll(() => pod?.remove(), SLOW);

  test("the librarian can read what the writer wrote, and cannot change it", async () => {
    expect((await pod.shell("librarian", "cat /mnt/handbook/holidays.md")).stdout).toBe("Ask your lead.\n");
    expect((await pod.shell("librarian", "echo No. >/mnt/handbook/holidays.md")).stderr).toContain("Read-only");
  });

  test("the site serves the pages and nothing else, and knows the librarian's handle", async () => {
    expect((await site("/")).text).toMatch(/holidays\.md.*@librarian/);
    expect(await site("/holidays.md")).toEqual({ status: 200, text: "Ask your lead.\n" });
    expect((await site("/link.md")).status).toBe(404);
  });

  test("each agent has its own contract, and only the librarian is on Slack", async () => {
    const channelsOf = async (agent) =>
      JSON.parse((await pod.shell(agent, "cat $OPENCLAW_CONFIG_PATH")).stdout).channels;
    await pod.output("invoke", "writer", "Hello.");
    await pod.output("invoke", "librarian", "Hello.");

    expect(await pod.lastPrompt("writer")).toContain("# Writer");
    expect(await pod.lastPrompt("librarian")).toContain("# Librarian");
    expect(await channelsOf("writer")).toBeUndefined();
    expect((await channelsOf("librarian")).slack.channels).toHaveProperty("C0000000001");
  });
});
