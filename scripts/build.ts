// Compiles every role, or the ones named, to dist/<role>.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { BunPlugin } from "bun";
import { bundleDashboard } from "./bundle-dashboard.ts";
import { bundleWallet } from "./bundle-wallet.ts";

const root = join(import.meta.dir, "..");
const allRoles = readdirSync(join(root, "roles")).map((file) => basename(file, ".ts"));
const roles = process.argv.length > 2 ? process.argv.slice(2) : allRoles;

const compile = {
  aot: true,
  trim: true,
  // A binary runs in folders that agents and strangers write to.
  autoloadDotenv: false,
  autoloadBunfig: false,
  // Also lets trimming drop the interpreter, which a library's optional `new Function` would keep.
  disallowCodeGenerationFromStrings: "strict",
};

/**
 * OpenTelemetry's API keeps its registry on `globalThis`, so that several copies of it can share one. That makes
 * trimming keep 9 MB more of Bun. A binary holds one copy, so a private object will do.
 */
const confineOpenTelemetry: BunPlugin = {
  name: "confine-opentelemetry",
  setup(build) {
    build.onLoad({ filter: /@opentelemetry\/api\/build\/esm\/internal\/global-utils\.js$/ }, async ({ path }) => ({
      contents: (await Bun.file(path).text()).replace(/\b_global = \([^;]+\);/, "_global = {};"),
      loader: "js",
    }));
  },
};

process.chdir(root);
if (roles.includes("clawdi")) await bundleWallet();
await bundleDashboard();
for (const role of roles) {
  const outfile = join("dist", role);
  await Bun.build({
    entrypoints: [`roles/${role}.ts`],
    // A library's UMD build calls `require` in a way that trimming cannot follow.
    conditions: ["module"],
    plugins: [confineOpenTelemetry],
    compile: { ...compile, outfile },
  });
  console.log(`${outfile}  ${(Bun.file(outfile).size / 1e6).toFixed(1)} MB`);
}
