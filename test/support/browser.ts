import { describe } from "bun:test";
import { chromium } from "playwright-core";

const executablePath = process.env.CHROMIUM ?? Bun.which("chromium") ?? Bun.which("google-chrome");

if (!executablePath && process.env.CLAW_REQUIRE_BROWSER) {
  throw new Error("There is no Chromium, and CLAW_REQUIRE_BROWSER forbids skipping the browser tests.");
}
if (!executablePath) console.warn("\n!!! There is no Chromium: the browser tests are SKIPPED. !!!\n");

/** `describe`, for tests that need a browser. */
export const withBrowser = describe.skipIf(!executablePath);

/**
 * A Playwright page in a Chromium of its own, which can reach only loopback. `faults` gathers uncaught errors and
 * what its content security policy blocked. Use it with `await using`.
 */
export async function openBrowser() {
  const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--no-proxy-server"];
  const browser = await chromium.launch({ executablePath, args });
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (entry) => /Content Security Policy/i.test(entry.text()) && faults.push(entry.text()));
  return { page, faults, [Symbol.asyncDispose]: () => browser.close() };
}
