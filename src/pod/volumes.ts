import { child, type Tree, text } from "./tree.ts";

export interface Volume {
  /** A path or a volume's name; empty for an anonymous volume. */
  source: string;
  target: string;
  isBind: boolean;
  writable: boolean;
}

// A colon inside `${NAME:-default}` separates nothing.
const FIELD = /(?:\$\{[^}]*\}|[^:])+/g;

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
