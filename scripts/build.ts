// Compiles every role, or the ones named, to dist/<role>.
import { join } from "node:path";
import { allRoles, compileRole, prepareBundles } from "./build/compile-role.ts";

const roles = process.argv.length > 2 ? process.argv.slice(2) : allRoles;

process.chdir(join(import.meta.dir, ".."));
await prepareBundles();
for (const role of roles) {
  const outfile = join("dist", role);
  await compileRole(role, { outfile });
  console.log(`${outfile}  ${(Bun.file(outfile).size / 1e6).toFixed(1)} MB`);
}
