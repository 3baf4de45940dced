// Programs that only tests and benchmarks run. They are too large to be dependencies, so each goes under .cache/.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { repository } from "./binaries.ts";

const VERSIONS = {
  "@modelcontextprotocol/conformance": "0.1.16",
  "@modelcontextprotocol/server-filesystem": "2026.8.31",
};

/** The folder whose node_modules holds the package `name`, installed on first use. */
export async function installed(name) {
  const folder = join(repository, ".cache", "programs", `${name.replace(/\W/g, "-")}-${VERSIONS[name]}`);
  const stamp = join(folder, ".installed");
  if (!existsSync(stamp)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies: { [name]: VERSIONS[name] } }));
    const installer = Bun.which("npm") ?? process.execPath;
    await $`${installer} install --ignore-scripts`.cwd(folder).quiet();
    writeFileSync(stamp, "");
  }
  return folder;
}
