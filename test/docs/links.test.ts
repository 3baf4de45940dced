import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { REPOSITORY } from "#release/address";
import { repository } from "../support/binaries.ts";
import { faultsInManual, PAGES, pageOf, readPage } from "./pages.ts";

function linksIn({ path, prose }) {
  const links = Array.from(prose.replaceAll(/`[^`]*`/g, "").matchAll(/\]\(([^)\s]+)\)/g), ([, link]) => link);
  return links
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => {
      const [file, anchor] = link.split("#");
      return { link, anchor, target: file ? posix.join(dirname(path), file) : path };
    });
}

/** As GitHub makes them. */
function anchorsIn({ prose }) {
  const headings = Array.from(prose.matchAll(/^#+ (.*)/gm), ([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replaceAll(/[^\p{L}\d _-]/gu, "").replaceAll(" ", "-"));
}

function brokenLinks(page) {
  const leadsSomewhere = ({ target, anchor }) =>
    existsSync(join(repository, target)) && (!anchor || anchorsIn(readPage(target)).includes(anchor));
  return linksIn(page).flatMap((link) => (leadsSomewhere(link) ? [] : link.link));
}

function missingPaths({ text, blocks }) {
  const paths =
    text.match(/(?<![\w/.-])(src|test|scripts|roles|examples|docs|\.ci)\/[\w./-]*\w(?![\w./-]*[<*{])/g) ?? [];
  // `bun test` takes the start of a file's name.
  const exists = (path) => [path, `${path}.test.ts`].some((one) => existsSync(join(repository, one)));
  return paths.filter((path) => !exists(path) && !blocks.some(({ file }) => file === path));
}

test("every link leads to a file, and to a heading in it", async () => {
  expect(await faultsInManual(brokenLinks)).toEqual([]);
});

test("a link to no file, or to no heading, is found", () => {
  const page = pageOf("[a](pod.md#surfaces) [b](pods.md) [c](pod.md#surface) [d](../README.md)");

  expect(brokenLinks(page)).toEqual(["pods.md", "pod.md#surface"]);
});

test("every file of the repository that a page names is there", async () => {
  expect(await faultsInManual(missingPaths)).toEqual([]);
  expect(missingPaths(pageOf("`src/cli/claw.ts` and `src/cli/paw.ts`"))).toEqual(["src/cli/paw.ts"]);
});

test("the repository's address is the installer's, wherever a page gives it", async () => {
  const addresses = ({ text }) => text.match(/https:\/\/[\w.]*github[\w.]*\/[\w-]+\/clawdapus\b/g) ?? [];
  const others = (page) => addresses(page).filter((address) => address !== REPOSITORY);

  expect(readPage("README.md").text).toContain(`${REPOSITORY}/releases/latest/download/install.sh`);
  expect(await faultsInManual(others)).toEqual([]);
  expect(others(pageOf("https://github.com/someone/clawdapus/releases"))).toHaveLength(1);
});

test("the index lists every page", () => {
  const listed = linksIn(readPage("docs/README.md")).map(({ target }) => target);
  const pages = PAGES.map(({ path }) => path).filter((path) => path.startsWith("docs/") && path !== "docs/README.md");

  expect(pages.length).toBeGreaterThan(30);
  expect(pages.filter((path) => !listed.includes(path))).toEqual([]);
});

test("every npm script that a page names is there", async () => {
  const { scripts } = await Bun.file(join(repository, "package.json")).json();
  const named = ({ text }) => Array.from(text.matchAll(/\bnpm run ([\w:-]+)/g), ([, name]) => name);
  const missing = (page) => named(page).filter((name) => !(name in scripts));

  expect(await faultsInManual(missing)).toEqual([]);
  expect(missing(pageOf("`npm run lint`, `npm run lunt`"))).toEqual(["lunt"]);
});
