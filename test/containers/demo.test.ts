import { expect, test } from "bun:test";
import { repository, run } from "../support/binaries.ts";
import { SLOW, withEngine } from "../support/containers/engine.ts";
import { folder } from "../support/folder.ts";

async function demo(env) {
  const { status, stdout, stderr } = await run([process.execPath, "scripts/demo.ts"], { cwd: repository, env });

  expect({ status, stderr }).toMatchObject({ status: 0 });
  expect(stdout).toMatch(/answer: +Hello from a scripted model/);
  expect(stdout).toMatch(/refused: 429 Usage limit reached/);
  expect(stdout).toContain("tokens=1200/300");
  return stdout;
}

test("with no engine, the demo says so and shows an answer, a refusal and the audit", async () => {
  using empty = folder();

  expect(await demo({ DOCKER_HOST: `unix://${empty.path("docker.sock")}` })).toContain("No Docker engine answers");
});

withEngine("with an engine", () => {
  test("the demo shows the same from containers", async () => expect(await demo()).toContain("$ claw up"), SLOW);
});
