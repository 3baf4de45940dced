import { beforeAll, expect, setDefaultTimeout, test } from "bun:test";
import { chmodSync } from "node:fs";
import { run } from "../support/binaries.ts";
import { nodeImage } from "../support/containers/base-images.ts";
import { docker, SLOW, withEngine } from "../support/containers/engine.ts";
import { testPod, webService } from "../support/containers/pod.ts";
import { eventually } from "../support/eventually.ts";

setDefaultTimeout(120_000);

const MARK = ".claw-governance/suspect/quarantine.json";

/** Runs claw with a `docker` that runs `script` before each command whose arguments hold `words`. */
function clawWithTrouble(pod, words, script, ...args) {
  pod.write(
    "bin/docker",
    `#!/bin/sh\ncase " $* " in *" ${words} "*) ${script};; esac\nexec ${Bun.which("docker")} "$@"\n`,
  );
  chmodSync(pod.path("bin/docker"), 0o755);
  return run(pod.command(...args), { cwd: pod.root, env: { PATH: `${pod.path("bin")}:${process.env.PATH}` } });
}

withEngine("an up after trouble", () => {
  beforeAll(nodeImage, SLOW);

  test.each([
    ["alone", (pid) => pid],
    ["with its Compose", (pid) => -pid],
  ])("an up killed %s while it replaced a container is finished by the next", async (_how, target) => {
    // It ignores the request to stop, which keeps Compose in the middle of replacing it.
    const slowToStop = (MOOD) => ({
      web: { ...webService, environment: { MOOD }, stop_signal: "SIGTERM", stop_grace_period: "4s" },
    });
    await using pod = testPod(slowToStop("calm"));
    await pod.output("up", "-d");
    const containers = async () =>
      (await docker("ps", "--all", "--format", "{{.Names}}", "--filter", `label=claw.pod=${pod.name}`)).split("\n");
    pod.describe(slowToStop("wild"));
    const killed = Bun.spawn(pod.command("up", "-d"), {
      cwd: pod.root,
      stdout: "ignore",
      stderr: "ignore",
      detached: true,
    });
    await eventually(async () => expect(await containers()).toHaveLength(2), { seconds: 60, everyMs: 100 });
    process.kill(target(killed.pid), "SIGKILL");
    await killed.exited;

    pod.describe(slowToStop("final"));
    await pod.output("up", "-d");

    expect(await containers()).toEqual([pod.containerOf("web")]);
    expect((await pod.shell("web", "echo -n $MOOD")).stdout).toBe("final");
    expect(await pod.json("plan")).toMatchObject({ containers: [] });
  });

  test("a failed up leaves a service its anonymous volume, whether it was to be changed or removed", async () => {
    const db = (MOOD) => ({ ...webService, environment: { MOOD }, volumes: ["/data"] });
    await using pod = testPod();
    const named = { ...db("calm"), container_name: pod.containerOf("store") };
    pod.describe({ db: db("calm"), old: named });
    await pod.output("up", "-d");
    for (const name of ["db", "store"]) await pod.shell(name, "echo -n precious > /data/rows");
    pod.describe({ db: db("wild"), renamed: named, broken: { ...webService, entrypoint: ["/no-such-program"] } });

    expect(await pod.claw("up", "-d")).toMatchObject({ status: 1 });

    for (const name of ["db", "store"])
      expect((await pod.shell(name, "echo -n $MOOD ''; cat /data/rows")).stdout).toBe("calm precious");
    pod.describe({ db: db("calm"), renamed: named });
    await pod.output("up", "-d");
    expect((await pod.json("ps")).map(({ service }) => service)).toEqual(["db", "renamed"]);
  });

  test("a quarantine outlasts whatever goes wrong in an up, and a dying engine passes for no healthy pod", async () => {
    const suspect = (MOOD) => ({ ...webService, environment: { MOOD }, restart: "always" });
    const broken = { ...webService, entrypoint: ["/no-such-program"] };
    await using pod = testPod({ suspect: suspect("calm"), web: webService });
    const running = async () => Object.keys(await pod.starts());
    await pod.output("up", "-d");

    const dying = "echo []; echo error during connect >&2; exit 1";
    for (const command of [["health"], ["up", "-d"]]) {
      const outcome = await clawWithTrouble(pod, "container inspect", dying, ...command);
      expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining("start Docker") });
    }

    pod.write(MARK, {});
    const full = await clawWithTrouble(pod, "update", "echo no space left on device >&2; exit 1", "up", "-d");
    expect(full.stderr).toContain("Docker's disk is full");
    expect(await running()).toEqual(["web"]);

    await docker("start", pod.containerOf("suspect"));
    pod.describe({ suspect: suspect("calm"), web: webService, broken });
    expect((await pod.claw("up", "-d")).stderr).toContain("putting the pod back");
    expect(await running()).toEqual(["web"]);

    await pod.output("release", "suspect");
    pod.describe({ suspect: suspect("wild"), web: webService });
    const marking = `mkdir -p $(dirname ${MARK}); echo {} >${MARK}`;
    expect(await clawWithTrouble(pod, "up --detach", marking, "up", "-d")).toMatchObject({ status: 0 });
    expect(await running()).toEqual(["web"]);
    expect((await pod.inspect("suspect")).HostConfig.RestartPolicy.Name).toBe("no");
  });

  test("a quarantine holds back what is attached to the service, and nothing else", async () => {
    const idle = { ...webService, command: ["sleep", "infinity"], expose: undefined };
    await using pod = testPod({
      vpn: idle,
      tunnelled: { ...idle, network_mode: "service:vpn" },
      borrower: { ...idle, volumes_from: ["tunnelled:ro"] },
      bystander: { ...idle, depends_on: ["vpn"] },
    });
    await pod.output("up", "-d");
    pod.write(".claw-governance/vpn/quarantine.json", "damaged, which counts as quarantined");

    const { status, stderr } = await pod.claw("up", "-d");

    expect({ status, stderr }).toMatchObject({ status: 0, stderr: expect.stringContaining("tunnelled stays stopped") });
    expect(Object.keys(await pod.starts())).toEqual(["bystander"]);
    await pod.output("release", "vpn");
    await pod.output("up", "-d");
    expect(Object.keys(await pod.starts()).sort()).toEqual(["borrower", "bystander", "tunnelled", "vpn"]);
  });
});
