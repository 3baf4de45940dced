import { expect, test } from "bun:test";
import { claw } from "../support/binaries.ts";
import { output, withEngine } from "../support/containers/engine.ts";
import { podFolder } from "./support.ts";

const POD = `name: meaning
include:
  - db/compose.yml
  - path: [cache/compose.yml, cache/override.yml]
x-logging: &logging {driver: json-file, options: {max-size: 1m}}
x-base: &base {restart: always, logging: *logging, environment: &env {SHARED: "1", LEVEL: info}}
services:
  bot:
    build: .
    x-claw: {}
  merged:
    <<: *base
    image: web:\${TAG:-latest}
    restart: "no"
    environment:
      <<: *env
      LEVEL: debug
      ID: 1234567890123456789
      FEE: pay $$5
      FROM_FILE: \${GREETING}
      OCTAL: 0755
      QUOTED: "0755"
      GROUPED: 1_000
      GROUPED_TEXT: "1_000"
      WORD: yes
      VERSION: 1.10
      DAY: "2027-01-02"
    ports: [22:22]
    secrets: [{source: token, mode: 0440}]
    profiles: [extra]
  extended:
    extends: {file: shared/base.yml, service: middle}
    command: [run, --fast]
    environment: [MODE=top, ONLY_TOP=1, "\${PAIR}"]
    labels: {team: top}
    volumes: [./top:/data]
    ports: ["9000:9000"]
    dns: 192.0.2.2
    cap_add: !override [CHOWN]
    user: !reset null
    depends_on: {db: {condition: service_healthy}}
  sibling:
    extends: extended
    networks: [back]
networks: {back: {}}
secrets: {token: {file: ./token.txt}}
`;

const FILES = {
  ".env": "GREETING='hello $there'\nPAIR=NAMED=later\n",
  "token.txt": "t",
  "shared/Dockerfile": "FROM scratch",
  "db/image/Dockerfile": "FROM scratch",
  "shared/base.env": "FROM_BASE=1\n",
  "shared/base.yml": `services:
  bottom:
    build: {args: [A=1]}
    command: [run]
    user: nobody
    env_file: base.env
    environment: {MODE: bottom, ONLY_BOTTOM: "1"}
    labels: [team=bottom, tier=1]
    volumes: [./data:/data, ./logs:/logs:ro, {type: bind, source: ../up, target: /up}]
    ports: ["8000:8000"]
    dns: [192.0.2.1]
    cap_add: [KILL]
    healthcheck: {test: [CMD, one], interval: 5s}
  middle:
    extends: bottom
    build: {context: ., args: {B: "2"}}
    healthcheck: {test: [CMD, two]}
`,
  "db/password.txt": "p",
  "db/compose.yml": `services:
  db: {build: ./image, volumes: [rows:/rows, ./init:/init], secrets: [password]}
volumes: {rows: {}}
secrets: {password: {file: password.txt}}
`,
  "cache/compose.yml": "services: {cache: {image: cache, environment: [SIZE=1], volumes: [./a:/a]}}",
  "cache/override.yml": "services: {cache: {environment: [SIZE=2], volumes: [./b:/b]}}",
};

/** A service as Compose understands it, less the labels that claw adds. */
function understood({ labels = {}, ...service }) {
  return { ...service, labels: Object.entries(labels).filter(([name]) => !name.startsWith("claw.")) };
}

withEngine("the generated file", () => {
  test("means to Compose what the pod file meant", async () => {
    using pod = podFolder(POD, FILES);
    const config = async (file) =>
      JSON.parse(
        await output(["docker", "compose", "--profile", "extra", "--file", file, "config", "--format", "json"], {
          cwd: pod.root,
        }),
      );
    const generated = await claw(["config"], { cwd: pod.root });
    expect(generated).toMatchObject({ status: 0 });
    pod.write("generated.yml", generated.stdout);

    const [before, after] = await Promise.all([config("claw-pod.yml"), config("generated.yml")]);

    for (const name of ["merged", "extended", "sibling", "db", "cache"]) {
      // A service that is built is given the tag under which claw builds it.
      const image = before.services[name].image ?? after.services[name].image;
      expect(understood(after.services[name])).toEqual(understood({ ...before.services[name], image }));
    }
    expect(after).toMatchObject({
      name: before.name,
      networks: before.networks,
      volumes: before.volumes,
      secrets: before.secrets,
    });
  });
});
