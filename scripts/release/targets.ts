import { join } from "node:path";

export const repository: string = join(import.meta.dir, "../..");

export interface Target {
  /** As in the names of the archives. */
  name: string;
  bun: Bun.Build.CompileTarget;
  /** The npm package that holds Bun for it. */
  runtime: string;
  /** For Linux: the processor as Debian and QEMU call it, and where binaries look for their loader. */
  linux?: { processor: string; loader: string };
}

export const TARGETS: Target[] = [
  {
    name: "linux_amd64",
    bun: "bun-linux-x64",
    runtime: "@oven/bun-linux-x64",
    linux: { processor: "x86_64", loader: "/lib64/ld-linux-x86-64.so.2" },
  },
  {
    name: "linux_arm64",
    bun: "bun-linux-arm64",
    runtime: "@oven/bun-linux-aarch64",
    linux: { processor: "aarch64", loader: "/lib/ld-linux-aarch64.so.1" },
  },
  { name: "darwin_amd64", bun: "bun-darwin-x64", runtime: "@oven/bun-darwin-x64" },
  { name: "darwin_arm64", bun: "bun-darwin-arm64", runtime: "@oven/bun-darwin-aarch64" },
];

export function targetNamed(name: string): Target {
  const target = TARGETS.find((candidate) => candidate.name === name);
  if (target) return target;
  throw new Error(`there is no target "${name}": choose from ${TARGETS.map((known) => known.name).join(", ")}`);
}
