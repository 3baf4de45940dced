// Compiles every role, or the ones named, to dist/<role>.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { $ } from "bun";

const root = join(import.meta.dir, "..");
const allRoles = readdirSync(join(root, "roles")).map((file) => basename(file, ".ts"));
const roles = process.argv.length > 2 ? process.argv.slice(2) : allRoles;

const flags = [
  "--compile",
  "--aot",
  "--trim",
  // A library's UMD build calls `require` in a way that --trim cannot follow.
  "--conditions=module",
  // A binary runs in folders that agents and strangers write to.
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
  // Also lets --trim drop the interpreter, which a library's optional `new Function` would keep.
  "--disallow-code-generation-from-strings=strict",
];

await confineOpenTelemetry();

for (const role of roles) {
  const outfile = join("dist", role);
  const build = await $`${process.execPath} build ${flags} roles/${role}.ts --outfile ${outfile}`
    .cwd(root)
    .quiet()
    .nothrow();
  if (build.exitCode !== 0) {
    process.stderr.write(build.stderr);
    process.exit(build.exitCode);
  }
  console.log(`${outfile}  ${(Bun.file(join(root, outfile)).size / 1e6).toFixed(1)} MB`);
}

/**
 * The MCP SDK imports OpenTelemetry's API, which keeps its registry on `globalThis` so that several copies of it can
 * share one. That makes --trim keep 9 MB more of Bun. A binary holds one copy, so a private object will do.
 */
async function confineOpenTelemetry(): Promise<void> {
  const file = Bun.file(join(root, "node_modules/@opentelemetry/api/build/esm/internal/global-utils.js"));
  const source = await file.text();
  const confined = source.replace(/\b_global = \([^;]+\);/, "_global = {};");
  if (confined !== source) await file.write(confined);
}
