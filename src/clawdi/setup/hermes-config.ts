// One line is spliced into the text. Writing the parsed file out again would respell its values, such as 0755 as 755.
import { type Document, isMap, isNode, parseDocument } from "yaml";
import { UserError } from "#diagnostics/user-error";

const SERVERS = "mcp_servers";

/** The text of a config with one more MCP server. Undefined if it has one of that name. */
export function withServer(path: string, text: string, name: string, launch: object): string | undefined {
  const config = parseDocument(text);
  const [fault] = config.errors;
  if (fault) {
    throw new UserError(`${path}:${fault.linePos?.[0].line} is not valid YAML`, "correct it, and run setup again");
  }
  const before = config.toJS();
  if (before?.[SERVERS]?.[name] !== undefined) return undefined;

  const entry = `${name}: ${JSON.stringify(launch)}`;
  const changed = spliced(text, config, entry);
  const after = parseDocument(changed);
  const wanted = { ...before, [SERVERS]: { ...before?.[SERVERS], [name]: launch } };
  if (after.errors.length === 0 && Bun.deepEquals(after.toJS(), wanted)) return changed;
  throw new UserError(`${path} is laid out in a way that setup cannot add to`, `add this under ${SERVERS}: ${entry}`);
}

function spliced(text: string, config: Document, entry: string): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const withLine = (at: number, line: string): string => {
    const head = text.slice(0, at);
    return head + (head === "" || head.endsWith("\n") ? "" : newline) + line + newline + text.slice(at);
  };
  const servers = config.get(SERVERS, true);
  if (!isNode(servers)) return withLine(text.length, `${SERVERS}:${newline}  ${entry}`);

  const [start = 0, end = 0] = servers.range ?? [];
  if (!isMap(servers)) return `${text.slice(0, start).trimEnd()} {${entry}} ${text.slice(end)}`;
  if (servers.flow) return `${text.slice(0, start + 1)}${entry}, ${text.slice(start + 1)}`;
  return withLine(end, text.slice(text.lastIndexOf("\n", start) + 1, start) + entry);
}
