import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repository, run } from "../support/binaries.ts";
import { startBridge } from "../support/bridge.ts";
import { folder } from "../support/folder.ts";
import { installed } from "../support/programs.ts";

const SUITE = "@modelcontextprotocol/conformance";

test("every server scenario of MCP's conformance suite passes, but for those that the manual lists", async () => {
  const suite = join(await installed(SUITE), "node_modules", SUITE, "dist/index.js");
  await using bridge = await startBridge("conformance-server.ts");
  using work = folder();

  const { stdout } = await run([process.execPath, suite, "server", "--url", `${bridge.url}/mcp`, "--suite", "all"], {
    cwd: work.root,
  });

  const results = [...stdout.matchAll(/^. ([\w-]+): (\d+) passed, (\d+) failed/gm)];
  const notPassed = results.filter(([, , passed, failed]) => passed === "0" || failed !== "0").map(([, name]) => name);
  const [, section] = readFileSync(join(repository, "docs/mcp-stdio.md"), "utf8").split("## Conformance");
  const listed = section.match(/^\|.*?\|/gm).flatMap((cell) => cell.match(/(?<=`)[\w-]+(?=`)/g) ?? []);
  expect(results).toHaveLength(32);
  expect(notPassed.sort()).toEqual(listed.sort());
}, 180_000);
