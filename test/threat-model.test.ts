import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repository } from "./support/binaries.ts";

const read = (path) => readFileSync(join(repository, path), "utf8");

test("every promise in the threat model names a test that exists", () => {
  const [_header, _rule, ...promises] = read("docs/threat-model.md").match(/^\|.*/gm);

  expect(promises).not.toBeEmpty();
  for (const promise of promises) {
    const [, file, title] = /`(test\/\S+\.test\.ts)`: (".+")/.exec(promise) ?? [];
    expect(file !== undefined && read(file).includes(title), promise).toBe(true);
  }
});
