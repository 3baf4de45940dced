import { expect, test } from "bun:test";
import { NODE_IMAGE, nodeImage } from "../support/containers/base-images.ts";
import { docker, SLOW, withEngine } from "../support/containers/engine.ts";
import { IDLE_CLAWFILE, idleAgent, testPod } from "../support/containers/pod.ts";

const AWKWARD = String.raw`["say", "$HOME \"quoted\" back\\slash 'é' # kept"]`;

withEngine("in a running agent", () => {
  test(
    "TRACK logs, PRIVILEGE sets the user, a persona and a skill are read-only, and labels keep every character",
    async () => {
      await nodeImage();
      const Clawfile = `${IDLE_CLAWFILE}TRACK npm pip
PRIVILEGE runtime nobody
PERSONA ./persona
SKILL limits.md
CONFIGURE generic config set wake.command ${AWKWARD}
`;
      await using pod = testPod(
        { bot: idleAgent() },
        { Clawfile, "persona/voice/SOUL.md": "Calm.", "limits.md": "Spend little." },
      );
      await pod.up();
      const shell = (script) => pod.shell("bot", script);

      expect(await shell("npm --version")).toMatchObject({ stdout: expect.stringMatching(/^\d+\./), status: 0 });
      expect(await shell("pip install 'two\nlines'")).toMatchObject({ status: 127 });
      expect(pod.read(".claw-track/bot/mutations.log")).toMatch(
        /^\S+Z exit=0 npm --version\n\S+Z exit=127 pip install two\?lines\n$/,
      );

      expect((await shell("id -un")).stdout).toBe("nobody\n");
      expect((await shell("cat $CLAW_PERSONA_DIR/voice/SOUL.md /claw/skills/limits.md")).stdout).toBe(
        "Calm.Spend little.",
      );
      for (const path of ["/claw/persona/new.md", "/claw/skills/limits.md", "/claw/track/bin/npm"]) {
        expect((await shell(`echo x > ${path}`)).status).toBe(1);
      }
      expect((await shell("echo x > /claw/skills/learnt.md")).status).toBe(0);

      const labels = JSON.parse(
        await docker("image", "inspect", "--format", "{{json .Config.Labels}}", (await pod.inspect("bot")).Image),
      );
      expect(labels["claw.configure.0"]).toBe(`generic config set wake.command ${AWKWARD}`);
    },
    SLOW,
  );

  test(
    "a base image that copies the whole build context gets none of the pod's secrets",
    async () => {
      await nodeImage();
      const files = {
        ".env": "KEY=secret",
        ".dockerignore": "notes.md",
        "notes.md": "",
        ".claw-auth/providers.json": "{}",
      };
      await using pod = testPod({ bot: idleAgent() }, files);
      const [base, image] = ["base", "bot"].map((name) => `claw-local/${pod.name}-${name}`);
      pod.write("base/Dockerfile", `FROM ${NODE_IMAGE}\nONBUILD COPY . /context`);
      pod.write("Clawfile", `FROM ${base}\nCLAW_TYPE generic`);
      await docker("build", "--tag", base, pod.path("base"));

      await pod.output("build");

      const copied = (await docker("run", "--rm", "--network", "none", image, "ls", "-A", "/context")).split("\n");
      expect(copied).toContain("AGENTS.md");
      expect(copied.filter((name) => /^(\.env|\.claw-.*|notes\.md)$/.test(name))).toEqual([]);
    },
    SLOW,
  );

  test(
    "each build keeps the operator's own ignore file, whatever its name and context",
    async () => {
      await nodeImage();
      const Clawfile = `${IDLE_CLAWFILE}COPY *.txt /context/`;
      await using pod = testPod(undefined, {
        Clawfile,
        ".env": "KEY=secret",
        "a.txt": "",
        "b/.dockerignore": "private.txt",
        "b/b.txt": "",
        "b/private.txt": "",
        "own/Clawfile": IDLE_CLAWFILE,
        "own/Dockerfile.generated.dockerignore": "notes.md\n",
      });
      const image = `claw-local/${pod.name}-second`;
      const second = idleAgent({}, { image, build: { context: "b", dockerfile: "../Clawfile" } });
      pod.describe({ second, first: idleAgent(), own: idleAgent({}, { build: "own" }) });

      await pod.output("build");

      expect(await docker("run", "--rm", "--network", "none", image, "ls", "/context")).toBe("b.txt");
      expect(pod.read("own/Dockerfile.generated.dockerignore")).toBe("notes.md\n");
    },
    SLOW,
  );

  test(
    "an external volume cannot be a way to the pod's folder",
    async () => {
      await using pod = testPod();
      const services = { bot: idleAgent({}, { volumes: ["made:/made:ro", "absent:/absent"] }) };
      const volumes = { made: { external: true, name: pod.name }, absent: { external: true, name: `${pod.name}-not` } };
      pod.write("claw-pod.yml", JSON.stringify({ services, volumes }));
      await docker("volume", "create", "-o", "type=none", "-o", "o=bind", "-o", `device=${pod.root}`, pod.name);

      const { stdout } = await pod.claw("check", "--json").finally(() => docker("volume", "rm", pod.name));

      expect(JSON.parse(stdout).diagnostics.map(({ code }) => code)).toEqual(["forbidden-mount"]);
    },
    SLOW,
  );
});
