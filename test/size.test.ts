import { expect, test } from "bun:test";
import { allRoles } from "../scripts/build/compile-role.ts";
import { binary } from "./support/binaries.ts";

const LIMIT_MB = 50;
/** It holds the whole proxy, for `claw run`, besides the compiler. */
const CLAW_LIMIT_MB = 57;

const isMeasuredPlatform = process.platform === "linux" && process.arch === "x64";

test.if(isMeasuredPlatform).each(allRoles)("%s stays within its size limit", (role) => {
  const megabytes = Bun.file(binary(role)).size / 1e6;

  expect(megabytes).toBeGreaterThan(0);
  expect(megabytes).toBeLessThanOrEqual(role === "claw" ? CLAW_LIMIT_MB : LIMIT_MB);
});
