import { expect, test } from "bun:test";
import { repository, run } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";
import { readPage } from "./pages.ts";

const shown = readPage("docs/adding-a-driver.md").blocks.find(({ language }) => language === "ts").body;

/** Runs the conformance tests with `driver` in the list, but for the one that would record its config. */
async function conformanceOf(driver) {
  using here = folder({
    "driver.ts": driver
      .replaceAll('from "../', `from "${repository}/src/drivers/`)
      .replaceAll('from "#', `from "${repository}/src/`),
    "list-it.ts": `import { DRIVERS, RUNNER_TYPES } from "${repository}/src/drivers/drivers.ts";
      import { acme } from "./driver.ts";
      DRIVERS.set("acme", acme);
      RUNNER_TYPES.push("acme");`,
  });
  const only = ["--test-name-pattern", "^acme (?!is set up as on record)", "test/drivers/conformance"];
  const command = [process.execPath, "test", "--timeout", "60000", "--preload", here.path("list-it.ts"), ...only];
  return await run(command, { cwd: repository });
}

test("the driver that the guide shows passes the conformance tests", async () => {
  expect(await conformanceOf(shown)).toMatchObject({ status: 0, stderr: expect.stringMatching(/ [1-9]\d pass/) });
});

test("it does not if CONFIGURE could take it around the proxy", async () => {
  const { stderr } = await conformanceOf(shown.replace(/isDetour: pinned\(.*?\)/, "isDetour: pinned()"));

  expect(stderr).toContain("(fail) acme > refuses a CONFIGURE of any key that holds the proxy's address");
});
