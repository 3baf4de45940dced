// Packs a release: bun scripts/release.ts [--out FOLDER] [TARGET...]
// This machine's binaries are taken from dist/, as they were tested. Those of other targets are compiled here.
import { cpSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { VERSION } from "#contracts/version";
import { writeChecksums } from "./release/archive.ts";
import { type Packed, packTarget } from "./release/pack.ts";
import { sizeTable } from "./release/size-table.ts";
import { repository, TARGETS, targetNamed } from "./release/targets.ts";

const { values, positionals } = parseArgs({ options: { out: { type: "string" } }, allowPositionals: true });
const out = resolve(values.out ?? join(repository, "dist/release", `v${VERSION}`));
const targets = positionals.length > 0 ? positionals.map(targetNamed) : TARGETS;

process.chdir(repository);
mkdirSync(out, { recursive: true });
const packed: Packed[] = [];
for (const target of targets) {
  console.error(`Packing ${target.name}`);
  packed.push(await packTarget(target, out));
}
cpSync("install.sh", join(out, "install.sh"));
writeChecksums(out);
console.log(sizeTable(packed));
console.error(`The release is in ${out}`);
