import { describe } from "bun:test";
import { run } from "../binaries.ts";

const answers = Bun.which("docker") !== null && (await run(["docker", "info"])).status === 0;

if (!answers && process.env.CLAW_REQUIRE_ENGINE) {
  throw new Error("No Docker engine answers, and CLAW_REQUIRE_ENGINE forbids skipping the container tests.");
}
if (!answers) console.warn("\n!!! No Docker engine answers: the container tests are SKIPPED. !!!\n");

/** `describe`, for tests that need a Docker engine. */
export const withEngine = describe.skipIf(!answers);

/** Containers start slowly on a small machine, and the first run also makes the base images. */
export const SLOW = 600_000;

/** Runs a program that has to succeed, and returns what it printed. */
export async function output(command, options) {
  const { stdout, stderr, status } = await run(command, options);
  if (status !== 0) throw new Error(`${command.join(" ")} exited with ${status}\n${stdout}${stderr}`);
  return stdout.trim();
}

export const docker = (...args) => output(["docker", ...args]);
