// macOS kills a program whose pages do not match its signature. Bun signs ad hoc as it compiles; this checks that it did.
import { readFileSync } from "node:fs";

const HEADER_BYTES = 32;
const LC_CODE_SIGNATURE = 0x1d;
const CODE_DIRECTORY = 0xfade0c02;
const SHA256_BYTES = 32;

/** Whether the first code directory of a 64-bit Mach-O file has the right hash for all that comes before it. */
export function isSigned(path: string): boolean {
  const file = readFileSync(path);
  const signature = signatureOffset(file);
  if (signature === undefined) return false;
  const directory = file.subarray(signature + file.readUInt32BE(signature + 16));
  if (directory.readUInt32BE(0) !== CODE_DIRECTORY || directory.readUInt32BE(32) !== signature) return false;

  const hashes = directory.subarray(directory.readUInt32BE(16));
  const pageBytes = 2 ** directory.readUInt8(39);
  for (let page = 0; page * pageBytes < signature; page++) {
    const bytes = file.subarray(page * pageBytes, Math.min((page + 1) * pageBytes, signature));
    if (Bun.SHA256.hash(bytes, "hex") !== hashes.toString("hex", page * SHA256_BYTES, (page + 1) * SHA256_BYTES))
      return false;
  }
  return true;
}

function signatureOffset(file: Buffer): number | undefined {
  const end = HEADER_BYTES + file.readUInt32LE(20);
  for (let command = HEADER_BYTES; command < end; command += file.readUInt32LE(command + 4)) {
    if (file.readUInt32LE(command) === LC_CODE_SIGNATURE) return file.readUInt32LE(command + 8);
  }
  return undefined;
}
