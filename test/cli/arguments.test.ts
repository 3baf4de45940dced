import { expect, test } from "bun:test";
import { claw } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";

test.each([
  [["up", "--fxi"], "unknown flag --fxi"],
  [["up", "-dx"], "unknown flag -x"],
  [["--verbose", "ps"], "unknown flag --verbose"],
  [["ps", "-f"], "-f needs a value"],
  [["up", "-f", "-d"], "-f needs a value"],
  [["down", "analyst"], 'unexpected argument "analyst"'],
  [["constructor", "--json"], 'unknown command "constructor"'],
  [["up", "a.yml", "-f", "b.yml"], "given twice"],
  [["ps"], "no pod has been brought up"],
  [["down"], "no pod has been brought up"],
  [["compose", "logs", "--anything", "--help"], "no pod has been brought up"],
  [["pull", "--no-runners", "-f", "gone/pod.yml"], "there is no folder"],
  [["build", "nothing"], "there is no Clawfile at nothing"],
])("claw %p is refused, with the cause and a way out", async (args, cause) => {
  using here = folder();

  const { status, stderr } = await claw(args, { cwd: here.root });

  expect(status).toBe(1);
  expect(stderr).toContain(cause);
  expect(stderr).toContain("hint:");
});

test("doctor fails each check, and says what to do, where there is no Docker", async () => {
  using empty = folder();

  const { status, stdout } = await claw(["doctor", "--json"], { env: { PATH: empty.root } });

  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toEqual(
    ["docker", "buildx", "compose"].map((check) => ({
      check,
      status: "FAIL",
      detail: expect.stringContaining("install"),
    })),
  );
});
