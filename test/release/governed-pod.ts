import { expect } from "bun:test";
import { nodeImage } from "../support/containers/base-images.ts";
import { agentOfParrot, parrot, turn } from "../support/containers/parrot.ts";
import { testPod } from "../support/containers/pod.ts";

/** Takes a pod from nothing to a recorded turn with `command` as its `claw`, and returns the proxy's image. */
export async function runGovernedPod(command) {
  await nodeImage();
  const services = { bot: agentOfParrot(), provider: parrot };
  await using pod = testPod(services, {}, { operator: (args) => [...command, ...args] });
  await pod.up();

  expect((await turn(pod, "bot", "Who is there?")).prompt).toContain("Who is there?");
  expect((await pod.json("audit")).summary.responses).toBe(1);
  return (await pod.inspect("cllama")).Config.Image;
}
