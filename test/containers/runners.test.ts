// The images here are stand-ins that only sleep: what is tested is what `claw` puts around a runner.
import { expect, test } from "bun:test";
import { DRIVERS } from "#drivers/drivers";
import { run } from "../support/binaries.ts";
import { nodeImage } from "../support/containers/base-images.ts";
import { docker, SLOW, withEngine } from "../support/containers/engine.ts";
import { idleAgent, mockProvider, providerEnvironment, testPod } from "../support/containers/pod.ts";

const clawfile = (image, type) => `FROM ${image}
CMD ["sleep", "infinity"]
CLAW_TYPE ${type}
AGENT AGENTS.md
MODEL primary openai/gpt-4o
CLLAMA passthrough
`;

const inNode = (path, request) =>
  `node --eval 'fetch("http://cllama:8080${path}", { ...${JSON.stringify(request)}, headers: { authorization: "Bearer " + process.env.CLLAMA_TOKEN } }).then((response) => response.text()).then(console.log)'`;
const ask = (content) =>
  inNode("/v1/chat/completions", {
    method: "POST",
    body: JSON.stringify({ model: "openai/gpt-4o", messages: [{ role: "user", content }] }),
  });

withEngine("runners", () => {
  test(
    "an agent moved from Hermes to PicoClaw finds its memory, skills and history, and moved back, its sessions too",
    async () => {
      const image = await nodeImage();
      const bot = idleAgent({ "cllama-env": providerEnvironment }, { healthcheck: { disable: true } });
      await using pod = testPod({ bot, provider: mockProvider });
      const moveTo = async (type) => {
        pod.write("Clawfile", clawfile(image, type));
        await pod.output("build");
        await pod.up();
      };
      const said = async (script) => {
        const { stdout, stderr } = await pod.shell("bot", script);
        return stdout + stderr;
      };

      await moveTo("hermes");
      await said("cd /opt/data; echo tea >memories/MEMORY.md; mkdir skills/brew; echo steep >skills/brew/SKILL.md");
      await said(`echo session >/opt/data/state.db; ${ask("Remember the tea.")}`);

      await moveTo("picoclaw");
      expect(await said("id -u; cd /claw; cat memory/MEMORY.md skills/brew/SKILL.md")).toBe("1000\ntea\nsteep\n");
      expect(await said(inNode("/history", {}))).toContain("Remember the tea.");
      expect(
        await said("cd /claw; echo milk >>memory/MEMORY.md; echo pour >>skills/brew/SKILL.md; mkdir sessions"),
      ).toBe("");
      expect(await said("rm -f /claw/AGENT.md 2>/dev/null; head -1 /claw/AGENT.md")).toBe("# Contract\n");

      await moveTo("hermes");
      expect(await said("id -u; cd /opt/data; cat memories/MEMORY.md state.db")).toBe("10000\ntea\nmilk\nsession\n");
    },
    SLOW,
  );

  test(
    "claw pull makes a runner's alias from its pinned image, unless told not to",
    async () => {
      const { image } = DRIVERS.get("nullclaw");
      const alias = "nullclaw:latest";
      const idOf = async (name) => (await run(["docker", "images", "--quiet", name])).stdout.trim();
      const earlier = new Map([
        [image, await idOf(image)],
        [alias, await idOf(alias)],
      ]);
      await using pod = testPod({ bot: idleAgent() }, { Clawfile: clawfile(alias, "nullclaw") });
      await using tags = new AsyncDisposableStack();
      for (const [name, id] of earlier) tags.defer(() => run(["docker", ...(id ? ["tag", id, name] : ["rmi", name])]));
      await docker("tag", await nodeImage(), image);

      await pod.output("pull", "--no-runners");
      expect(await idOf(alias)).toBe(earlier.get(alias));

      await pod.output("pull");
      expect(JSON.parse(await docker("inspect", alias))[0].Config.Cmd).toEqual(["gateway"]);
    },
    SLOW,
  );
});
