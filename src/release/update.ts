import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { log } from "#command-line/log";
import { VERSION } from "#contracts/version";
import { UserError } from "#diagnostics/user-error";
import { checksumOf, latestVersion } from "./download.ts";
import { install } from "./install.ts";
import { origin, PROGRAM_FOLDER } from "./installation.ts";
import { HOST_TARGET, programArchive } from "./names.ts";

/** How to update a `claw` that did not come from a release. */
const OTHER_WAYS = {
  npm: { from: "installed by npm", hint: "run the `npm install` that installed it again, with the newer version" },
  checkout: { from: "built from source", hint: "run `git pull && npm run build` in its checkout" },
};

/** `claw update`. It returns what to tell the operator. */
export async function update(): Promise<string> {
  const folder = installFolder();
  const isOwn = folder === PROGRAM_FOLDER;
  const source = origin();
  if (isOwn && source !== "release") {
    throw new UserError(
      `this claw was ${OTHER_WAYS[source].from}, so it cannot replace itself`,
      OTHER_WAYS[source].hint,
    );
  }
  const { version, isChange } = await wantedVersion();
  // Another folder may lack this version, but it is not given an older one unasked.
  if (!isChange && (isOwn || version !== VERSION)) return upToDate(version);
  log.info(`Downloading claw ${version}`);
  await install(version, folder);
  return `Installed claw and clawdi ${version} in ${folder}\nRun \`claw up --fix -d\` in each pod to move it to this version.`;
}

/** `claw update --check` */
export async function checkForUpdate(): Promise<string> {
  const { version, isChange } = await wantedVersion();
  if (!isChange) return upToDate(version);
  await checksumOf(version, programArchive(version, HOST_TARGET));
  const source = origin();
  const way = source === "release" ? "run `claw update`" : OTHER_WAYS[source].hint;
  return `claw ${version} is available, and this is ${VERSION}: ${way}`;
}

/** Only a version that is asked for by name may be an older one. */
async function wantedVersion(): Promise<{ version: string; isChange: boolean }> {
  const named = process.env.CLAW_VERSION?.trim().replace(/^v/, "");
  if (!named || named === "latest") {
    const version = await latestVersion();
    return { version, isChange: Bun.semver.order(version, VERSION) > 0 };
  }
  if (/^\d+\.\d+\.\d+[\dA-Za-z.+-]*$/.test(named)) return { version: named, isChange: named !== VERSION };
  throw new UserError(`CLAW_VERSION is "${named}"`, `give a version such as ${VERSION}, or unset it for the latest`);
}

function upToDate(wanted: string): string {
  return wanted === VERSION ? `claw ${VERSION} is up to date` : `claw ${VERSION} is newer than the release, ${wanted}`;
}

function installFolder(): string {
  const folder = resolve(process.env.CLAW_INSTALL_DIR?.replace(/^~(?=\/)/, process.env.HOME ?? "~") || PROGRAM_FOLDER);
  return existsSync(folder) ? realpathSync(folder) : folder;
}
