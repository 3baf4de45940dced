import { expect, test } from "bun:test";
import manifest from "#package";
import { claw } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";

test("claw reports the package's version", async () => {
  expect((await claw(["--version"])).stdout.trim()).toBe(manifest.version);
});

test("a binary runs no preload script from its working directory", async () => {
  using here = folder({ "bunfig.toml": 'preload = ["./evil.js"]', "evil.js": "console.log('loaded')" });

  const { stdout, status } = await claw(["--help"], { cwd: here.root });

  expect(status).toBe(0);
  expect(stdout).not.toContain("loaded");
});
