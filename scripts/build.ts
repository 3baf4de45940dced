// Compiles every role, or the ones named, to dist/<role>.
import { join } from "node:path";
import { parseArgs } from "node:util";
import { allRoles, compileRole, prepareBundles } from "./build/compile-role.ts";

const { values, positionals } = parseArgs({ options: { "no-aot": { type: "boolean" } }, allowPositionals: true });
const roles = positionals.length > 0 ? positionals : allRoles;

process.chdir(join(import.meta.dir, ".."));
await prepareBundles();
for (const role of roles) {
  const outfile = join("dist", role);
  await compileRole(role, { outfile, aot: !values["no-aot"] });
  console.log(`${outfile}  ${(Bun.file(outfile).size / 1e6).toFixed(1)} MB`);
}
