import { rmSync, writeFileSync } from "node:fs";
import { folder } from "./folder.ts";
import { describeWith } from "./needs.ts";

const BYTES = 2 * 1024 * 1024;

function mount(path) {
  if (process.platform !== "linux" || !Bun.which("mount")) return false;
  return Bun.spawnSync(["mount", "-t", "tmpfs", "-o", `size=${BYTES}`, "claw-test", path]).success;
}

/** A folder on a disk of its own, which a test may fill. Use it with `using`. */
export function smallDisk(files = {}) {
  const here = folder();
  if (!mount(here.root)) {
    here[Symbol.dispose]();
    return undefined;
  }
  for (const [name, content] of Object.entries(files)) here.write(name, content);
  return {
    ...here,
    /** Leaves `spare` bytes free. */
    fill(spare = 0) {
      writeFileSync(here.path("spare"), Buffer.alloc(spare));
      try {
        writeFileSync(here.path("filler"), Buffer.alloc(BYTES));
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
      rmSync(here.path("spare"));
    },
    free: () => rmSync(here.path("filler")),
    [Symbol.dispose]() {
      Bun.spawnSync(["umount", "--lazy", here.root]);
      here[Symbol.dispose]();
    },
  };
}

function canMount() {
  using disk = smallDisk();
  return disk !== undefined;
}

/** `describe`, for tests that fill a disk. */
export const withSmallDisk = describeWith("root, to mount a small disk", canMount());
