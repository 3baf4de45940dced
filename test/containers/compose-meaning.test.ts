import { beforeAll, expect, test } from "bun:test";
import { claw } from "../support/binaries.ts";
import { output, withEngine } from "../support/containers/engine.ts";
import { folder } from "../support/folder.ts";

const files = {
  ".env": "TAG=7\nSECRET=hunter2-from-dotenv\nPAIR=FROM_PAIR=yes\n",
  Clawfile: "FROM scratch\nCLAW_TYPE generic\nAGENT AGENTS.md\n",
  "AGENTS.md": "Be good.\n",
  "shared/base.yml": `services:
  base:
    image: example/base:\${TAG}
    env_file: base.env
    volumes: [./data:/data:ro]
    environment: [LEVEL=base, KEPT=yes]
`,
  "shared/base.env": "FROM_FILE=1\n",
  "extra/compose.yml": `services:
  included:
    image: example/included
    volumes: [./own:/own, cache:/cache]
volumes:
  cache: {}
`,
  "claw-pod.yml": `name: meaning
include: [extra/compose.yml]
x-claw: {pod: meaning}
x-keys: &keys {OPENAI_API_KEY: sk-written-in-the-file}
x-common: &common
  restart: unless-stopped
  environment: &variables
    GUILD: 1464509330731696213
    PRICE: pay $$FEE
    TOKEN: \${SECRET:-none}
    WORD: "no"
services:
  merged:
    <<: *common
    image: example/merged
    environment: {<<: *variables, WORD: "on", OCTAL: "010", RATIO: 1.5}
    command: [sh, -c, "echo $$HOME \${TAG}"]
    ports: ["22:22", "127.0.0.1:8080:80"]
    labels: [team=red]
  extended:
    extends: {file: shared/base.yml, service: base}
    environment: [LEVEL=top]
    depends_on: [merged]
    networks: {back: {aliases: [db]}}
  optional:
    image: example/optional
    profiles: [debug]
    environment: ["\${PAIR}", TAG]
  agent:
    <<: *common
    build: .
    shm_size: 64m
    deploy: {resources: {limits: {cpus: "0.5"}}}
    x-claw:
      cllama: passthrough
      cllama-env: *keys
      models: {primary: openai/gpt-4o}
      handles: {discord: {id: 1464509330731696999, username: cash$MONEY}}
networks:
  back: {internal: true}
`,
};

withEngine("what Compose makes of the generated file", () => {
  let generated, before, after, byDefault;

  beforeAll(async () => {
    using here = folder(files);
    const { stdout, stderr } = await claw(["config"], { cwd: here.root });
    if (!stdout) throw new Error(stderr);
    generated = stdout;
    here.write("out.yml", generated);
    const config = async (file, ...flags) =>
      JSON.parse(
        await output(["docker", "compose", "-f", file, ...flags, "config", "--format", "json"], { cwd: here.root }),
      );
    before = await config("claw-pod.yml", "--profile", "debug");
    after = await config("out.yml", "--profile", "debug");
    byDefault = await config("out.yml");
  });

  /** A service without the labels and the handles that every service of a pod is given. */
  function asWritten({ labels = {}, environment = {}, ...rest }) {
    const without = (values, prefix) => Object.entries(values).filter(([name]) => !name.startsWith(prefix));
    return { ...rest, labels: without(labels, "claw."), environment: without(environment, "CLAW_HANDLE_") };
  }

  test.each(["merged", "extended", "included", "optional"])("the %s service means what it meant", (name) => {
    expect(asWritten(after.services[name])).toEqual(asWritten(before.services[name]));
  });

  test("the project, its networks, its volumes and its profiles mean what they meant", () => {
    expect(after).toMatchObject({ name: before.name, networks: before.networks, volumes: before.volumes });
    expect(Object.keys(byDefault.services)).toEqual(["agent", "cllama", "extended", "included", "merged"]);
  });

  test("an agent keeps all that was written for it", () => {
    const { environment, restart, shm_size, deploy } = before.services.agent;

    expect(after.services.agent).toMatchObject({ environment, restart, shm_size, deploy });
    expect(environment.GUILD).toBe("1464509330731696213");
  });

  test("text that we add stays text, and a variable stays a variable", () => {
    expect(after.services.merged.environment).toMatchObject({
      CLAW_HANDLE_AGENT_DISCORD_ID: "1464509330731696999",
      CLAW_HANDLE_AGENT_DISCORD_USERNAME: "cash$$MONEY",
    });
    expect(generated).not.toContain("hunter2");
  });

  test("a provider's key stays out, even from under an anchor", () => {
    expect(generated).not.toContain("sk-written");
    expect(generated).toContain("x-common");
  });
});
