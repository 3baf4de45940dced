// Printing a parsed file again would reflow it, so a new service is spliced into the operator's own text.
import { isDeepStrictEqual } from "node:util";
import { isMap, isNode, parseDocument, stringify, type YAMLMap } from "yaml";
import { UserError } from "#diagnostics/user-error";
import type { JsonObject } from "#json/values";
import { parseYaml } from "#pod/parse-yaml";
import { child, plain, withChild } from "#pod/tree";
import { appendLines, lineEndOf } from "./changes.ts";

export function yamlLines(value: JsonObject, indent = 2): string[] {
  // Compose reads YAML 1.1, in which a name such as `no` needs quotes.
  return stringify(value, { indent, compat: "yaml-1.1", lineWidth: 0 }).trimEnd().split("\n");
}

/** A pod file with one more service. Every character that it had stays as it was. */
export function withService(source: string, name: string, service: JsonObject): string {
  const edited = spliced(source, { [name]: service });
  if (addsOnly(name, service, source, edited)) return edited;
  const hint = `add this under \`services\` by hand:\n\n${yamlLines({ [name]: service }).join("\n")}`;
  throw new UserError("the pod file is laid out in a way that leaves no safe place for a service", hint);
}

function spliced(source: string, entry: JsonObject): string {
  const services = parseDocument(source.replace(/\r(?!\n)/g, "\n"), { uniqueKeys: false }).get("services", true);
  if (!isMap(services)) return appendLines(source, ["", ...yamlLines({ services: entry })]);
  if (!services.flow) return afterLastEntry(source, services, entry);
  const inside = (services.range?.[0] ?? 0) + 1;
  return `${source.slice(0, inside)}${JSON.stringify(entry).slice(1, -1)}, ${source.slice(inside)}`;
}

function afterLastEntry(source: string, services: YAMLMap, entry: JsonObject): string {
  const lastKey = services.items.at(-1)?.key;
  const start = (isNode(lastKey) && lastKey.range?.[0]) || 0;
  const head = source.slice(0, start).trimEnd();
  const indent = / *$/.exec(source.slice(Math.max(0, start - 80), start))?.[0] ?? "";

  // The entry runs up to the next top-level key, less the blank lines and comments that lead up to that key.
  const lines = source.slice(start).split(/(?<=\n|\r(?!\n))/);
  const next = lines.findIndex((line, index) => index > 0 && /^[^\s#]/.test(line));
  const last = lines.slice(0, next < 0 ? undefined : next).findLastIndex((line) => /^ +\S/.test(line));
  const end = start + lines.slice(0, Math.max(last, 0) + 1).join("").length;

  const followsBlankLine = source.slice(head.length, start).split(lineEndOf(source)).length > 2;
  const gap = services.items.length === 1 || followsBlankLine ? [""] : [];
  const added = yamlLines(entry, indent.length || 2).map((line) => indent + line);
  return appendLines(source.slice(0, end), [...gap, ...added]) + source.slice(end);
}

/** Reads both texts as the compiler will. */
function addsOnly(name: string, service: JsonObject, source: string, edited: string): boolean {
  const [before, after] = [source, edited].map((text) => parseYaml(text.replace(/\r\n?/g, "\n"), "", () => {}));
  const [services, added] = [child(after, "services"), child(after, "services", name)];
  if (!before || !after || !services || !added) return false;
  const rest = withChild(after, "services", child(before, "services") && withChild(services, name, undefined));
  return isDeepStrictEqual(plain(rest), plain(before)) && JSON.stringify(plain(added)) === JSON.stringify(service);
}
