// Does what a page says, as its reader would: saves its files, makes its edits and types its commands into a shell.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { binary, run } from "../support/binaries.ts";
import { folder } from "../support/folder.ts";

/** Times and ids differ from run to run. So does the number of events, which counts a runner's own lookups. */
const VARYING = /\d{4}-\d\d-\d\dT[\d:.]+Z|\d+ seconds|\b[0-9a-f]{8,}\b|^Events: \d+/g;

export function reader(env = {}) {
  const home = folder();
  let cwd = home.root;
  return {
    [Symbol.dispose]: home[Symbol.dispose],
    root: home.root,
    save(file, text) {
      mkdirSync(dirname(join(cwd, file)), { recursive: true });
      writeFileSync(join(cwd, file), text);
    },
    read: (file) => (existsSync(join(cwd, file)) ? readFileSync(join(cwd, file), "utf8") : undefined),
    /** Gives the exit status and all that a terminal would show. A `cd` lasts. */
    async type(command) {
      const PATH = [dirname(binary("claw")), process.env.PATH].join(delimiter);
      const script = `{ ${command}\n} 2>&1; status=$?; pwd >&2; exit $status`;
      const { stdout, stderr, status } = await run(["sh", "-c", script], { cwd, env: { PATH, ...env } });
      cwd = stderr.trim();
      return { printed: stdout, status };
    },
  };
}

/** `text` after the edit of a `diff` block, whose unchanged and removed lines have to be there exactly once. */
export function edited(text, diff) {
  const side = (other) => diff.replaceAll(new RegExp(`^[${other}].*\n`, "gm"), "").replaceAll(/^[ +-]/gm, "");
  const parts = text.split(side("+"));
  if (parts.length !== 2) throw new Error(`this edit fits ${parts.length - 1} places:\n${diff}`);
  return parts.join(side("-"));
}

/** Whether `shown` is the whole of what was `printed`, but for spacing. A line `...` stands for any lines. */
export function isShownTruly(shown, printed) {
  const plain = (lines) => lines.map((line) => line.replaceAll(VARYING, "#").replaceAll(/\s+/g, " ").trim());
  const pattern = plain(shown)
    .filter(Boolean)
    .map((line) => (line === "..." ? "(.*\n)*" : `${RegExp.escape(line)}\n`));
  const lines = plain(printed.split("\n")).filter(Boolean);
  return new RegExp(`^${pattern.join("")}$`).test(lines.map((line) => `${line}\n`).join(""));
}
