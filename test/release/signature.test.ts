import { expect, test } from "bun:test";
import { isSigned } from "../../scripts/release/signature.ts";
import { folder } from "../support/folder.ts";

const PAGE = 4096;
const CODE = PAGE + 100;

/** The least that is a signed Mach-O file: one load command, two pages of code, and their hashes. */
function signedFile() {
  const file = Buffer.alloc(CODE + 20 + 40 + 2 * 32);
  file.writeUInt32LE(16, 20);
  for (const [index, word] of [0x1d, 16, CODE].entries()) file.writeUInt32LE(word, 32 + 4 * index);
  file.writeUInt32BE(20, CODE + 16);
  const directory = file.subarray(CODE + 20);
  directory.writeUInt32BE(0xfade0c02, 0);
  directory.writeUInt32BE(40, 16);
  directory.writeUInt32BE(CODE, 32);
  directory.writeUInt8(Math.log2(PAGE), 39);
  directory.set(Bun.SHA256.hash(file.subarray(0, PAGE)), 40);
  directory.set(Bun.SHA256.hash(file.subarray(PAGE, CODE)), 72);
  return file;
}

test("a macOS program passes only with a signature that matches every page", () => {
  using here = folder({
    whole: signedFile(),
    changed: signedFile().fill(1, CODE - 1, CODE),
    unsigned: signedFile().fill(0, 32, 33),
  });

  expect(["whole", "changed", "unsigned"].map((name) => isSigned(here.path(name)))).toEqual([true, false, false]);
});
