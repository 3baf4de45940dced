import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { parse } from "yaml";
import { claw } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";

/** A folder to run claw in. With no Docker on its PATH, `check` goes by the files alone. Use it with `using`. */
export function project(files) {
  const here = folder(files);
  const run = (...args) => claw(args, { cwd: here.root, env: { PATH: here.path("nothing") } });
  return {
    ...here,
    claw: run,
    async must(...args) {
      const result = await run(...args);
      if (result.status !== 0) throw new Error(`claw ${args.join(" ")}\n${result.stdout}${result.stderr}`);
      return result;
    },
    pod: () => parse(here.read("claw-pod.yml"), { merge: true }),
    /** The errors of `claw check`, once the example has been copied to `.env`. */
    async errors() {
      copyFileSync(here.path(".env.example"), here.path(".env"));
      const { diagnostics } = JSON.parse((await run("check", "--json")).stdout);
      return diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message);
    },
    /** The text of every file and the name of every folder. */
    contents(under = ".") {
      const entries = readdirSync(here.path(under), { recursive: true, withFileTypes: true });
      const paths = entries.map((entry) => [join(entry.parentPath, entry.name), entry.isFile()]);
      return Object.fromEntries(
        paths.map(([path, isFile]) => [relative(here.root, path), isFile ? readFileSync(path, "utf8") : null]),
      );
    },
  };
}
