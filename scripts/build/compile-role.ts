import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { bundleDashboard } from "./bundle-dashboard.ts";
import { bundleWallet } from "./bundle-wallet.ts";
import { libraryPatches } from "./library-patches.ts";

const rolesFolder = join(import.meta.dir, "../../roles");

export const allRoles: string[] = readdirSync(rolesFolder).map((file) => basename(file, ".ts"));

export interface Output {
  outfile: string;
  /** The platform to compile for; this machine's by default. */
  target?: Bun.Build.CompileTarget;
  /** That platform's Bun, which is otherwise downloaded. */
  executablePath?: string;
  /** False keeps the JavaScript and its engine: larger, but quick to compile and possible for any platform. */
  aot?: boolean;
}

/** Compiles one role to a single executable. `prepareBundles` must have run. */
export async function compileRole(role: string, output: Output): Promise<void> {
  await Bun.build({
    entrypoints: [join(rolesFolder, `${role}.ts`)],
    // A library's UMD build calls `require` in a way that trimming cannot follow.
    conditions: ["module"],
    plugins: [libraryPatches],
    compile: { ...compile, ...output },
  });
}

/** Bundles the browser code that roles embed. It is the same for every platform. */
export async function prepareBundles(): Promise<void> {
  await Promise.all([bundleDashboard(), bundleWallet()]);
}

const compile = {
  aot: true,
  trim: true,
  // A binary runs in folders that agents and strangers write to.
  autoloadDotenv: false,
  autoloadBunfig: false,
  // Also lets trimming drop the interpreter, which a library's optional `new Function` would keep.
  disallowCodeGenerationFromStrings: "strict",
};
