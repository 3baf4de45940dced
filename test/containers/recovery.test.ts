import { beforeAll, expect, setDefaultTimeout, test } from "bun:test";
import { nodeImage } from "../support/containers/base-images.ts";
import { docker, SLOW, withEngine } from "../support/containers/engine.ts";
import { testPod, webService } from "../support/containers/pod.ts";
import { eventually } from "../support/eventually.ts";

setDefaultTimeout(120_000);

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
