// The notices that the licences of what we bundle ask for. They are gathered from the packages themselves.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "#files/read";
import { REPOSITORY } from "#release/address";
import type { Libc } from "./libc.ts";
import { repository } from "./targets.ts";

interface LockedPackage {
  version: string;
  license?: string;
  dev?: boolean;
}

/** The standard terms of what Bun links, and of glibc: Debian's name for each, and SPDX's. */
const COMMON_LICENCES: [string, string][] = [
  ["LGPL-2", "LGPL-2.0-or-later"],
  ["LGPL-2.1", "LGPL-2.1-or-later"],
  ["Apache-2.0", "Apache-2.0"],
  ["MPL-2.0", "MPL-2.0"],
];

/** The text of NOTICES.txt, for an archive that also holds `libc` if that is given. */
export function notices(libc?: Libc): string {
  const sections = [
    `These programs hold the works below. Their source, from which they can be built again with a changed Bun,\nis at ${REPOSITORY}.\n`,
    section(
      `Bun ${Bun.version}, https://github.com/oven-sh/bun`,
      inRepository("node_modules/bun-types/docs/project/license.mdx"),
    ),
    ...(libc ? [libcSection(libc)] : []),
    ...COMMON_LICENCES.map(commonLicence),
    ...packageSections(),
  ];
  return sections.join("\n");
}

function packageSections(): string[] {
  const locked: Record<string, LockedPackage> = JSON.parse(inRepository("package-lock.json")).packages;
  return Object.entries(locked)
    .filter(([path, { dev }]) => path && !dev && !/\/(bun|@oven\/.*)$/.test(path) && existsSync(join(repository, path)))
    .map(([path, { version, license = "no licence named" }]) => {
      const files = readdirSync(join(repository, path), { withFileTypes: true });
      const texts = files
        .filter((file) => file.isFile() && /^(licen[cs]e|copying|notice|third.?party)/i.test(file.name))
        .map(({ name }) => inRepository(join(path, name)));
      const name = path.replace(/.*node_modules\//, "");
      return section(
        `${name} ${version} (${license})`,
        texts.join("\n") || `See https://www.npmjs.com/package/${name}.`,
      );
    });
}

function libcSection({ version }: Libc): string {
  const terms = `The loader and the libraries beside the program are unchanged, and may be replaced. They are under the
LGPL 2.1 or later. Their source is the package "glibc" of the distribution and version named above.`;
  return section(version, `${terms}\n\n${readText("/usr/share/doc/libc6/copyright") ?? ""}`);
}

/** No package of ours holds these texts, but Debian and Ubuntu do. */
function commonLicence([file, id]: [string, string]): string {
  const text = readText(join("/usr/share/common-licenses", file));
  return section(`The licence ${id}`, text ?? `See https://spdx.org/licenses/${id}.html.`);
}

function section(title: string, text: string): string {
  return `${"=".repeat(80)}\n${title}\n\n${text.trim()}\n`;
}

function inRepository(path: string): string {
  return readFileSync(join(repository, path), "utf8");
}
