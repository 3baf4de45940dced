// Run by bin/launch.sh. Prints the folder with the npm package's binaries, after compiling them if they are not there.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { catchInterruption } from "#command-line/interruption";
import { UserError } from "#diagnostics/user-error";
import manifest from "#package";
import { NPM_STAMP } from "#release/installation";
import { PROGRAMS } from "#release/names";
import { messageOf } from "#text/errors";

const root = join(import.meta.dir, "..");
const SOURCES = ["package.json", "tsconfig.json", "install.sh", "roles", "src", "scripts/build", "scripts/build.ts"];

// The package's own folder may be root's. This one outlasts an upgrade, because `clawdi setup` writes it down.
const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
const binaries = join(cache, "clawdapus", Bun.hash(root).toString(16));
const stamp = join(binaries, NPM_STAMP);

try {
  const wanted = `${root}\n${fingerprint()}\n`;
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== wanted) {
    console.error(`[claw] compiling Clawdapus ${manifest.version} for this machine, once`);
    await compile();
    writeFileSync(stamp, wanted);
  }
  console.log(binaries);
} catch (error) {
  const hint =
    error instanceof UserError
      ? error.hint
      : "it needs a folder with 700 MB free that this user may write to; XDG_CACHE_HOME chooses another";
  console.error(`error: could not compile Clawdapus in ${binaries}: ${messageOf(error)}\n  hint: ${hint}`);
  process.exitCode = 1;
}

/** Two commits can have one version. */
function fingerprint(): string {
  const paths = SOURCES.flatMap((source) =>
    source.includes(".") ? source : Array.from(new Bun.Glob(`${source}/**`).scanSync(root)),
  );
  const hash = new Bun.SHA256();
  for (const path of paths.sort()) hash.update(readFileSync(join(root, path)));
  return hash.digest("hex");
}

/** The build writes among its sources, so it runs on a copy. Two first runs at once each have their own. */
async function compile(): Promise<void> {
  using interruption = catchInterruption();
  mkdirSync(binaries, { recursive: true });
  const copy = mkdtempSync(`${binaries}-build-`);
  try {
    for (const source of SOURCES) cpSync(join(root, source), join(copy, source), { recursive: true });
    for (const name of Object.keys(manifest.dependencies)) linkDependency(name, copy);
    const roles = process.platform === "linux" ? allRoles() : PROGRAMS;
    await build(roles, copy, interruption.signal);
    for (const role of roles) renameSync(join(copy, "dist", role), join(binaries, role));
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

async function build(roles: string[], cwd: string, signal: AbortSignal): Promise<void> {
  const command = [process.execPath, "--no-install", "scripts/build.ts", "--no-aot", ...roles];
  const child = Bun.spawn(command, { cwd, signal, stdout: "ignore", stderr: "pipe" });
  const [complaint, status] = await Promise.all([child.stderr.text(), child.exited]);
  signal.throwIfAborted();
  if (status !== 0) throw new Error(complaint.trim());
}

function allRoles(): string[] {
  return Array.from(new Bun.Glob("*.ts").scanSync(join(root, "roles")), (file) => file.replace(".ts", ""));
}

function linkDependency(name: string, copy: string): void {
  let folder = root;
  while (folder !== "/" && !existsSync(join(folder, "node_modules", name))) folder = dirname(folder);
  const link = join(copy, "node_modules", name);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(realpathSync(join(folder, "node_modules", name)), link);
}
