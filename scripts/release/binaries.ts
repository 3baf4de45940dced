import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { VERSION } from "#contracts/version";
import { writeAtomically } from "#files/atomic";
import { HOST_TARGET } from "#release/names";
import { compileRole, prepareBundles } from "../build/compile-role.ts";
import { repository, type Target } from "./targets.ts";

/** The folder that holds a target's binaries: dist/ for this machine, and otherwise `scratch`, once they are compiled. */
export async function binariesFor(target: Target, roles: string[], scratch: string): Promise<string> {
  if (target.name === HOST_TARGET) return builtBinaries(roles);
  const executablePath = await bunFor(target);
  await prepareBundles();
  for (const role of roles) {
    // Bun compiles to machine code only for the platform that it runs on.
    await compileRole(role, { outfile: join(scratch, role), target: target.bun, executablePath, aot: false });
  }
  return scratch;
}

async function builtBinaries(roles: string[]): Promise<string> {
  const dist = join(repository, "dist");
  const isWhole = roles.every((role) => existsSync(join(dist, role)));
  if (isWhole && (await $`${dist}/claw --version`.text()).trim() === VERSION) return dist;
  throw new Error(`dist/ does not hold every binary of version ${VERSION}: run \`npm run build\` first`);
}

/** Another platform's Bun, exactly as the lock file pins it. */
async function bunFor({ runtime }: Target): Promise<string> {
  const lock = await Bun.file(join(repository, "package-lock.json")).json();
  const { version, integrity } = lock.packages[`node_modules/${runtime}`];
  const folder = join(repository, ".cache", `${runtime}-${version}`);
  const executable = join(folder, "bun");
  if (existsSync(executable)) return executable;

  mkdirSync(folder, { recursive: true });
  const tarball = join(folder, (await $`npm pack --silent ${runtime}@${version}`.cwd(folder).text()).trim());
  const bytes = readFileSync(tarball);
  rmSync(tarball);
  if (`sha512-${Bun.SHA512.hash(bytes, "base64")}` !== integrity)
    throw new Error(`${runtime} is not as the lock has it`);
  const file = (await new Bun.Archive(bytes).files()).get("package/bin/bun");
  if (!file) throw new Error(`${runtime} holds no bin/bun`);
  writeAtomically(executable, await file.bytes(), 0o755);
  return executable;
}
