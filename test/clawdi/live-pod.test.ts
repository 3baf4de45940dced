import { expect, test } from "bun:test";
import { claw } from "../support/binaries.ts";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { agentOfParrot, parrot, turn } from "../support/containers/parrot.ts";
import { idleAgent, mockProvider, PROVIDER_KEY, providerEnvironment, testPod } from "../support/containers/pod.ts";
import { eventually } from "../support/eventually.ts";
import { jsonLines } from "../support/proxy.ts";
import { machine } from "./support.ts";

const memory = { service: "clawdi", "timeout-ms": 5000 };

withEngine("clawdi in a pod", () => {
  test(
    "an agent recalls after down and up what it was told, and no longer once that is forgotten",
    async () => {
      await using pod = testPod({
        analyst: agentOfParrot({ memory, tools: ["clawdi"] }),
        trader: agentOfParrot({ memory, tools: [{ service: "clawdi", allow: ["vault_resolve"] }] }),
        provider: parrot,
      });
      await pod.up();
      const { tools } = await turn(pod, "analyst", "My locker code is tangerine");
      expect(tools).toHaveLength(10);
      expect(tools.join()).not.toContain("vault_resolve");
      const adding = `CALL:${tools.find((name) => name.includes("memory_add"))}:{"content":"Lockers are upstairs"}`;
      expect((await turn(pod, "analyst", adding)).prompt).toContain("Memory stored");

      await pod.output("down");
      await pod.up();
      expect((await turn(pod, "analyst", "What opens my locker?")).prompt).toContain("tangerine");
      const peer = await turn(pod, "trader", "What opens my locker?");
      expect(peer.prompt).toContain("Lockers are upstairs");
      expect(peer.prompt).not.toContain("tangerine");
      expect(peer.tools).toEqual([expect.stringContaining("vault_resolve")]);
      expect((await pod.shell("analyst", "getent hosts clawdi")).status).toBe(2);

      const [told] = jsonLines(await pod.output("history", "export", "analyst"));
      const said = await pod.output("memory", "forget", "clawdi", "--agent", "analyst", "--entry-id", told.id);
      expect(said).toMatch(/no longer recalled.*\n {2}hist1_/);
      const { prompt } = await turn(pod, "analyst", "What opens my locker?");
      expect(prompt).toContain("Lockers are upstairs");
      expect(prompt).not.toContain("tangerine");
    },
    SLOW,
  );

  test(
    "the proxy's key can come from the operator's vault",
    async () => {
      using me = machine();
      const cllamaEnv = { ...providerEnvironment, OPENAI_API_KEY: "clawdi://default/OPENAI" };
      const bot = (keys) => idleAgent({ cllama: "passthrough", "cllama-env": cllamaEnv }, keys);
      await using pod = testPod({ bot: bot(), provider: mockProvider });
      const up = () => claw(["up", "--fix", "-d"], { cwd: pod.root, env: { CLAWDI_HOME: me.path(".clawdi") } });
      expect((await up()).stderr).toContain("OPENAI_API_KEY cannot be read from the vault: Vault reference not found");

      await me.clawdi("vault", "set", "OPENAI", "--value", PROVIDER_KEY);
      expect(await up()).toMatchObject({ status: 0 });
      const hello = `node -e 'fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
        method: "POST",
        headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY },
        body: JSON.stringify({ model: "openai/gpt-4o", messages: [{ role: "user", content: "Hi" }] }),
      }).then((response) => response.text()).then(console.log)'`;
      await eventually(async () => expect((await pod.shell("bot", hello)).stdout).toContain("Hello."));
      expect(pod.read("compose.generated.yml")).not.toContain(PROVIDER_KEY);

      pod.describe({ bot: bot({ environment: { NOTE: PROVIDER_KEY } }), provider: mockProvider });
      expect((await up()).stderr).toContain("agent-holds-key");
    },
    SLOW,
  );
});
