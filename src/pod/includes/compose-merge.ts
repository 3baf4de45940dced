// Compose's rules for laying one definition of a service over another.
import { child, entries, items, mapChildren, oneOrMany, pairs, plain, type Tree, text, withChild } from "../tree.ts";
import { parseVolume } from "../volumes.ts";

const REPLACED = new Set(["command", "entrypoint", "healthcheck.test"]);
const LIST_OR_MAP = new Set([
  "environment",
  "labels",
  "annotations",
  "sysctls",
  "networks",
  "models",
  "build.args",
  "build.labels",
  "build.additional_contexts",
  "build.ssh",
  "deploy.labels",
]);
const ONE_OR_LIST = new Set(["dns", "dns_opt", "dns_search", "env_file", "label_file", "tmpfs"]);

/** `over` wins. `path` leads from the service to these values. */
export function mergeService(base: Tree, over: Tree, path = ""): Tree {
  if (over.tag || REPLACED.has(path) || path.startsWith("ulimits.") || path.startsWith("x-claw.")) return over;
  if (over.value === null) return path.startsWith("environment.") || path.startsWith("build.args.") ? over : base;
  if (path === "logging" && differ(child(base, "driver"), child(over, "driver"))) return over;

  const [lower, upper] = [longForm(base, path), longForm(over, path)];
  if (Array.isArray(lower.value) && Array.isArray(upper.value)) {
    const byIdentity = new Map([...lower.value, ...upper.value].map((item) => [identity(item, path), item]));
    return { ...upper, value: [...byIdentity.values()] };
  }
  if (!(lower.value instanceof Map && upper.value instanceof Map)) return over;

  const merged = entries(lower);
  for (const [key, value] of upper.value) {
    const below = merged.get(key);
    merged.set(key, below ? mergeService(below, value, path ? `${path}.${key}` : key) : value);
  }
  // Compose expands variables in a list's items, and not in a map's keys.
  const hasVariableName = LIST_OR_MAP.has(path) && [...merged.keys()].some((name) => name.includes("$"));
  return { ...upper, value: hasVariableName ? [...merged].map(asListItem) : merged };
}

function asListItem([name, member]: [string, Tree]): Tree {
  return { at: member.at, value: member.value === null ? name : `${name}=${text(member)}` };
}

/** Drops what `!reset` marks, once there is nothing more to merge. */
export function withoutResets(tree: Tree): Tree {
  if (!(tree.value instanceof Map)) return tree;
  const kept = new Map([...tree.value].filter(([, { tag }]) => tag !== "!reset"));
  return mapChildren({ ...tree, value: kept }, withoutResets);
}

function differ(one: Tree | undefined, other: Tree | undefined): boolean {
  return one !== undefined && other !== undefined && one.value !== other.value;
}

function longForm(tree: Tree, path: string): Tree {
  if (LIST_OR_MAP.has(path)) return { ...tree, value: pairs(tree) };
  if (ONE_OR_LIST.has(path)) return { ...tree, value: oneOrMany(tree) };
  if (path === "build" && typeof tree.value === "string") return withChild(tree, "context", tree);
  if (path === "depends_on" && Array.isArray(tree.value)) {
    const started = withChild(tree, "condition", { ...tree, value: "service_started" });
    return { ...tree, value: new Map(items(tree).map((name) => [text(name) ?? "", started])) };
  }
  if (path.endsWith("extra_hosts") && tree.value instanceof Map) {
    const hosts = [...tree.value].flatMap(([host, addresses]) =>
      oneOrMany(addresses).map((address) => ({ ...address, value: `${host}=${text(address)}` })),
    );
    return { ...tree, value: hosts };
  }
  return tree;
}

/** Items of a list with the same identity are one item. */
function identity(item: Tree, path: string): string {
  if (path === "volumes" || path === "devices") return parseVolume(item).target;
  if (path === "secrets" || path === "configs") {
    return text(child(item, "target") ?? child(item, "source") ?? item) ?? "";
  }
  return text(item) ?? Bun.inspect(plain(item), { depth: 10 });
}
