// The one way in which anything is taken from a release.
import { UserError } from "#diagnostics/user-error";
import { readUpTo } from "#serving/body";
import { messageOf } from "#text/errors";
import { releaseFolder } from "./address.ts";
import { CHECKSUMS, HOST_TARGET, versionIn } from "./names.ts";

const MAX_BYTES = 256 * 1024 * 1024;
const IDLE_MS = 60_000;

/** A file of a version's release, once it is known to match that release's checksums. */
export async function downloadVerified(version: string, name: string): Promise<Uint8Array> {
  const checksum = await checksumOf(version, name);
  const bytes = await download(new URL(name, releaseFolder(version)));
  if (Bun.SHA256.hash(bytes, "hex") === checksum) return bytes;
  throw new UserError(
    `${name} does not match its checksum`,
    "try again; if it stays so, the mirror or the release is damaged",
  );
}

/** It throws unless the release has such a file. */
export async function checksumOf(version: string, name: string): Promise<string> {
  const checksum = (await checksumsIn(releaseFolder(version))).get(name);
  if (checksum) return checksum;
  throw new UserError(
    `${CHECKSUMS} does not list ${name}`,
    "check the version, and that CLAW_RELEASE_URL holds that whole release",
  );
}

/** It is read off the files' names, so a mirror needs no API and GitHub's rate limit does not apply. */
export async function latestVersion(): Promise<string> {
  const names = [...(await checksumsIn(releaseFolder())).keys()];
  const versions = names.flatMap((name) => versionIn(name, HOST_TARGET) ?? []);
  // A pre-release counts only where there is nothing else.
  const latest = versions.sort(Bun.semver.order).findLast((version) => !version.includes("-")) ?? versions.at(-1);
  if (latest) return latest;
  throw new UserError(
    `${CHECKSUMS} lists no claw for ${HOST_TARGET}`,
    "check that CLAW_RELEASE_URL holds a whole release",
  );
}

async function checksumsIn(folder: URL): Promise<Map<string, string>> {
  const text = new TextDecoder().decode(await download(new URL(CHECKSUMS, folder)));
  const lines = text.matchAll(/^([\da-f]{64})[ \t]+\*?(?:\.\/)?(\S+)/gim);
  return new Map(Array.from(lines, ([, checksum = "", name = ""]) => [name, checksum.toLowerCase()]));
}

async function download(url: URL): Promise<Uint8Array> {
  try {
    // Some servers label a .tar.gz as gzip-encoded, and unzipped it would not match its checksum.
    const response = await fetch(url, { timeout: IDLE_MS, decompress: false });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    if (url.protocol === "https:" && !response.url.startsWith("https:")) throw new Error("it was redirected to http");
    const body = await readUpTo(response.body, MAX_BYTES);
    if (!body) throw new Error("it is larger than 256 MiB");
    return body;
  } catch (error) {
    // A mirror's address may hold a password.
    const reason = `${url.href}: ${messageOf(error)}`.replaceAll(/\/\/[^/\s]*@/g, "//");
    throw new UserError(
      `could not download ${reason}`,
      "check the connection and the version, and try again; CLAW_RELEASE_URL names a mirror or a local folder",
    );
  }
}
