import { beforeAll, expect, test } from "bun:test";
import { NODE_IMAGE, nodeImage } from "../support/containers/base-images.ts";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { testPod } from "../support/containers/pod.ts";

const files = {
  "claw-pod.yml": "include: [db/compose.yml]\n",
  ".env": "SHARED=the-pods\n",
  "db/.env": `IMAGE=${NODE_IMAGE}\nPASSWORD='pa$$ "hunter2"'\nBARE=bare-hunter2\nSHARED=its-own\n`,
  "db/compose.yml": `services:
  db:
    image: \${IMAGE}
    command: [sleep, infinity]
    stop_signal: SIGKILL
    environment: ["URL=db://\${PASSWORD:?}", BARE, "SHARED=$SHARED"]
`,
};

withEngine("an included project", () => {
  beforeAll(nodeImage, SLOW);

  test(
    "gets the variables of its own .env, and its secrets stay out of the generated file",
    async () => {
      await using pod = testPod(undefined, files);

      await pod.output("up", "-d");

      expect((await pod.inspect("db")).Config.Env).toEqual(
        expect.arrayContaining(['URL=db://pa$$ "hunter2"', "BARE=bare-hunter2", "SHARED=the-pods"]),
      );
      expect(pod.read("compose.generated.yml")).not.toContain("hunter2");
    },
    SLOW,
  );
});
