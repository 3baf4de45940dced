import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { CHECKSUMS } from "#release/names";

/** Whoever unpacks as root must not give the files to the builder's user id. */
const OWNED_BY_ROOT =
  process.platform === "linux"
    ? ["--owner=0", "--group=0"]
    : ["--uid=0", "--gid=0", "--no-mac-metadata", "--no-xattrs"];

/** Writes all that is in `folder` as a .tar.gz. `Bun.Archive` would lose the permission to execute. */
export async function writeArchive(folder: string, path: string): Promise<void> {
  await $`chmod -R u+rwX,go=rX ${folder}`;
  const tar = await $`tar -c ${OWNED_BY_ROOT} --numeric-owner -f - ${readdirSync(folder).sort()}`
    .cwd(folder)
    .arrayBuffer();
  writeFileSync(path, Bun.gzipSync(tar, { library: "libdeflate" }));
}

/** Lists every file in `folder`, as `sha256sum` does. */
export function writeChecksums(folder: string): void {
  const names = readdirSync(folder).filter((name) => name !== CHECKSUMS);
  const lines = names.sort().map((name) => `${Bun.SHA256.hash(readFileSync(join(folder, name)), "hex")}  ${name}\n`);
  writeFileSync(join(folder, CHECKSUMS), lines.join(""));
}
