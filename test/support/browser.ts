import { chromium } from "playwright-core";
import { describeWith } from "./needs.ts";

const executablePath = process.env.CHROMIUM ?? Bun.which("chromium") ?? Bun.which("google-chrome");

/** `describe`, for tests that need a browser. */
export const withBrowser = describeWith("Chromium", executablePath);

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
