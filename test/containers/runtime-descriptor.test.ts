import { expect, test } from "bun:test";
import { nodeImage } from "../support/containers/base-images.ts";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { idleAgent, providerEnvironment, testPod } from "../support/containers/pod.ts";

const tool = (name) => ({
  name,
  description: name,
  inputSchema: { type: "object" },
  http: { method: "GET", path: "/" },
});

withEngine("a service that writes its descriptor as it boots", () => {
  test(
    "has it read by up --fix, at first and again once it offers a new tool",
    async () => {
      const dockerfile = `FROM ${await nodeImage()}
COPY draft.json /
CMD cp /draft.json /.claw-describe.json && exec sleep infinity
`;
      await using pod = testPod(undefined, { "desk/Dockerfile": dockerfile });
      const offer = (...names) => {
        pod.write("desk/draft.json", { version: 2, tools: names.map(tool) });
        const tools = [{ service: "desk", allow: names }];
        pod.describe({
          bot: idleAgent({
            cllama: "passthrough",
            "cllama-env": providerEnvironment,
            models: { primary: "openai/gpt-4o" },
            tools,
          }),
          desk: { build: "desk", stop_signal: "SIGKILL" },
        });
      };
      const compiled = () => JSON.parse(pod.read(".claw-runtime/context/bot/tools.json")).tools.map(({ name }) => name);

      offer("buy");
      await pod.up();
      expect(compiled()).toEqual(["desk.buy"]);

      offer("buy", "sell");
      expect((await pod.claw("up", "-d")).status).toBe(1);
      await pod.up();
      expect(compiled()).toEqual(["desk.buy", "desk.sell"]);
    },
    SLOW,
  );
});
