import { child, entries, type Tree, text } from "./tree.ts";

export interface Volume {
  /** A path or a volume's name; empty for an anonymous volume. */
  source: string;
  target: string;
  isBind: boolean;
  writable: boolean;
}

// A colon inside `${NAME:-default}` separates nothing.
const FIELD = /(?:\$\{[^}]{0,256}\}|[^:])+/g;

/** One item of a service's `volumes`, in the short or the long form. */
export function parseVolume(item: Tree): Volume {
  const short = text(item);
  if (short === undefined) {
    const field = (key: string): string => text(child(item, key)) ?? "";
    const writable = field("read_only") !== "true";
    return { source: field("source"), target: field("target"), isBind: field("type") === "bind", writable };
  }
  const [source = "", target, options = ""] = short.match(FIELD) ?? [];
  if (target === undefined) return { source: "", target: source, isBind: false, writable: true };
  return { source, target, isBind: /^[./~]/.test(source), writable: !options.split(",").includes("ro") };
}

/** File systems whose `device` is a mere word, or is on another machine. */
const NOT_OF_THIS_HOST = /^(?:tmpfs|ramfs|nfs4?|cifs|smb3?|ceph|glusterfs)$/;

/** How a named volume is made: its `driver` and `driver_opts`. */
export interface VolumeRecipe {
  driver: string;
  options: Record<string, string | undefined>;
}

export function recipeOf(volume: Tree): VolumeRecipe {
  const options = [...entries(child(volume, "driver_opts"))].map(([key, value]) => [key, text(value)]);
  return { driver: text(child(volume, "driver")) || "local", options: Object.fromEntries(options) };
}

/** The host paths that its options name, as written. */
export function pathsInOptions({ driver, options }: VolumeRecipe): { path: string; writable: boolean }[] {
  const option = (key: string): string => options[key] ?? "";
  const flags = option("o").split(",");
  const named = (path: string, writable = true): { path: string; writable: boolean } => ({ path, writable });
  // With `bind` among the flags, the kernel pays no heed to the type.
  if (flags.includes("bind") || flags.includes("rbind")) return [named(option("device"))];
  if (option("type") === "overlay") {
    return flags.flatMap((flag) => {
      const [, layer, paths = ""] = /^(lower|data|upper|work)dir\+?=(.*)/.exec(flag) ?? [];
      const isWritten = layer === "upper" || layer === "work";
      return paths.split(":").flatMap((path) => (path ? named(path.replace(/["\\]/g, ""), isWritten) : []));
    });
  }
  if (NOT_OF_THIS_HOST.test(option("type"))) return [];
  // A disk, or one of the kernel's own file systems such as `proc`, may show anything on the host.
  if (option("type") && driver === "local") return [named("/")];
  return ["device", "mountpoint"].flatMap((key) => (/^[./~]/.test(option(key)) ? named(option(key)) : []));
}
