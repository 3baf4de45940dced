import { describe } from "bun:test";

/** `describe`, for tests that need something of the machine. Without it they are skipped loudly, or under CI fail. */
export function describeWith(need, isMet) {
  if (isMet) return describe;
  if (process.env.CLAW_NO_SKIPS) throw new Error(`These tests need ${need}, and CLAW_NO_SKIPS forbids skipping them.`);
  console.warn(`\n!!! The tests that need ${need} are SKIPPED. !!!\n`);
  return describe.skip;
}

export const withProgram = (name) => describeWith(name, Bun.which(name));
