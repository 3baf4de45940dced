import { Descriptor } from "#contracts/descriptor";
import { type Diagnostic, type Report, startOf } from "#diagnostics/diagnostic";
import { conform } from "#pod/conform";
import { parseYaml } from "#pod/parse-yaml";
import { locate, type Path, plain } from "#pod/tree";
import { messageOf } from "#text/errors";
import type { Description } from "../facts.ts";

type Fault = [path: Path, message: string, hint: string];

/** Undefined, with every fault reported, unless the whole descriptor is sound. */
export function parseDescriptor(text: string, file: string, report: Report): Description | undefined {
  const problems: Diagnostic[] = [];
  const collect: Report = (problem) => problems.push(problem);
  // The YAML parser gives places, but takes more than JSON: to it, a `//` comment is part of the next key.
  const written = isJson(text, file, collect) ? parseYaml(text, file, collect) : undefined;
  const tree = written && conform(Descriptor, written, "descriptor", collect);
  if (tree) {
    const descriptor = plain(tree) as Descriptor;
    for (const [path, message, hint] of faultsOf(descriptor)) {
      collect({ code: "bad-descriptor", at: locate(tree, ...path), message, hint });
    }
    if (problems.length === 0) return { descriptor, locate: (...path) => locate(tree, ...path) };
  }
  problems.forEach(report);
  return undefined;
}

function isJson(text: string, file: string, report: Report): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch (error) {
    const hint = "a descriptor is strict JSON: double quotes, no comments and no trailing commas";
    report({ code: "bad-syntax", at: startOf(file), message: messageOf(error), hint });
    return false;
  }
}

function* faultsOf(descriptor: Descriptor): Iterable<Fault> {
  const { version, tools = [], mcp, memory, auth } = descriptor;
  for (const key of ["tools", "mcp", "memory"] as const) {
    if (version === 1 && descriptor[key]) yield [[key], `"${key}" needs version 2`, 'set "version": 2'];
  }
  if (memory && !memory.recall && !memory.retain) {
    yield [["memory"], "a memory service must recall or retain", 'add "recall" or "retain"'];
  }
  if (auth?.type === "bearer" && !auth.env) {
    yield [["auth"], "bearer auth names no variable", 'add "env", the variable that holds the token'];
  }

  const names = new Set<string>();
  for (const [index, { name, http, inputSchema }] of tools.entries()) {
    const tool = ["tools", index];
    if (names.has(name)) yield [[...tool, "name"], `there are two tools named "${name}"`, "rename one"];
    names.add(name);
    if (inputSchema.type !== "object") {
      yield [[...tool, "inputSchema"], `the arguments of "${name}" are not an object`, 'set "type": "object"'];
    }
    if (!http && !mcp) {
      yield [tool, `nothing says how to call "${name}"`, 'add "http" to it, or "mcp" to the descriptor'];
    }
    if (http && mcp) {
      yield [[...tool, "http"], `"${name}" is called over MCP, and has "http" too`, "remove one of the two"];
    }
    if (http?.body_key && (http.method === "GET" || http.method === "DELETE")) {
      yield [[...tool, "http", "body_key"], `a ${http.method} has no body to wrap`, 'remove "body_key"'];
    }
  }
}
