import { afterAll, beforeAll, expect, test } from "bun:test";
import { openclawImage } from "../support/containers/base-images.ts";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { mockProvider, providerEnvironment } from "../support/containers/pod.ts";
import { podOnInternet, site, visitor } from "./internet.ts";

withEngine("the real OpenClaw, sealed", () => {
  let pod;

  /** Has the model call OpenClaw's own `web_fetch`, which refuses a name that resolves to a private address. */
  async function fetching(host) {
    const message = `CALL:web_fetch {"url":"https://${host}/"}:END`;
    const agent = ["openclaw", "agent", "--agent", "main", "--session-id", host, "--json", "-m", message];
    return JSON.parse(await pod.output("compose", "exec", "-T", "bot", ...agent)).result.payloads[0].text;
  }

  beforeAll(async () => {
    const Clawfile = `FROM ${await openclawImage()}
CLAW_TYPE openclaw
AGENT AGENTS.md
MODEL primary openai/gpt-4o
CLLAMA passthrough
CONFIGURE openclaw config set tools.toolSearch false
`;
    pod = await podOnInternet("203.0.113.32/27", ["*.example.com"], { Clawfile });
    pod.describe({
      bot: { build: ".", ...visitor, "x-claw": { "cllama-env": providerEnvironment, egress: ["docs.example.com"] } },
      web: site("web", "docs.example.com", "other.example.com"),
      provider: mockProvider,
    });
    await pod.up();
  }, SLOW);
  afterAll(() => pod?.remove(), SLOW);

  test(
    "takes its turns with all of its tools on offer, and fetches a listed host but no other",
    async () => {
      expect(await fetching("docs.example.com")).toContain("web serves docs.example.com");
      expect(await fetching("other.example.com")).toContain("ENOTFOUND");

      expect((await pod.json("audit")).summary).toMatchObject({ responses: 4, errors: 0 });
      expect(await pod.output("audit", "--type", "egress")).toContain("  - other.example.com");
    },
    SLOW,
  );
});
