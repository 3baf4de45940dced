import { beforeAll, expect, setDefaultTimeout, test } from "bun:test";
import { nodeImage } from "../support/containers/base-images.ts";
import { docker, SLOW, withEngine } from "../support/containers/engine.ts";
import { testPod, webService } from "../support/containers/pod.ts";

setDefaultTimeout(120_000);

withEngine("an up after trouble", () => {
  beforeAll(nodeImage, SLOW);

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
