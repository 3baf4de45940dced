import { expect, test } from "bun:test";
import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { claw } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";
import { copyExample, EXAMPLES } from "./example-pod.ts";

// hello has no keys to set, and a test of its own.
const NAMES = readdirSync(EXAMPLES).filter((name) => !["README.md", "hello"].includes(name));
/** Its README explains both. */
const WARNED = { rollcall: ["warning host-access", "warning unsupported-by-runner"] };

test.each(NAMES)("%s passes claw check once its .env.example is copied, with no Docker", async (name) => {
  using copy = folder();
  for (const one of NAMES) copyExample(one, copy.path(one));
  copyFileSync(copy.path(name, ".env.example"), copy.path(name, ".env"));

  const { stdout } = await claw(["check", "--json"], { cwd: copy.path(name), env: { PATH: copy.root } });

  expect(JSON.parse(stdout).diagnostics.map(({ severity, code }) => `${severity} ${code}`)).toEqual(WARNED[name] ?? []);
});

test.each(NAMES)("%s is in the index, and the links of its README lead somewhere", (name) => {
  const readme = readFileSync(join(EXAMPLES, name, "README.md"), "utf8");
  const links = Array.from(readme.matchAll(/\]\((\.[^)#]*)/g), ([, link]) => link);

  expect(links.filter((link) => !existsSync(join(EXAMPLES, name, link)))).toEqual([]);
  expect(readFileSync(join(EXAMPLES, "README.md"), "utf8")).toContain(`[${name}](${name})`);
});
