import { mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** A temporary folder holding `files`, by relative path. Objects are written as JSON. Use it with `using`. */
export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "claw-test-")));
  const path = (...parts) => join(root, ...parts);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(path(`${name}.draft`), isRaw ? content : JSON.stringify(content));
    renameSync(path(`${name}.draft`), path(name));
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    root,
    path,
    write,
    read: (name) => readFileSync(path(name), "utf8"),
    [Symbol.dispose]: () => rmSync(root, { recursive: true, force: true }),
  };
}
