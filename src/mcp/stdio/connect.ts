import { VERSION } from "#contracts/version";
import { type JsonObject, objectOf, textOf } from "#json/values";
import { type CallOptions, type Child, Unanswered } from "./child.ts";
import { type Call, metaOf, type Outcome } from "./json-rpc.ts";
import { HANDSHAKE_REVISIONS, META_KEYS, STATELESS_REVISION, withEnvelope, withoutEnvelope } from "./revisions.ts";

const CLIENT_INFO = { name: "claw-mcp-stdio", version: VERSION };

/** A server that has introduced itself. */
export interface Connection {
  revision: string;
  serverInfo: unknown;
  capabilities: JsonObject;
  instructions: unknown;
  /** Takes a call in any revision, and puts it in the server's. */
  request(call: Call, options?: CallOptions): Promise<Outcome>;
}

/** Opens with `initialize`, which nearly every server takes: some older ones exit at any other first word. */
export async function connect(child: Child): Promise<Connection> {
  const params = { protocolVersion: HANDSHAKE_REVISIONS[0], capabilities: {}, clientInfo: CLIENT_INFO };
  const { result, error } = await child.request({ method: "initialize", params });
  if (!result) return connectStateless(child, error);
  child.notify({ method: "notifications/initialized" });
  return {
    ...offerIn(result),
    revision: textOf(result.protocolVersion),
    serverInfo: result.serverInfo,
    request: ({ method, params }, options) => child.request({ method, params: withoutEnvelope(params) }, options),
  };
}

async function connectStateless(child: Child, refusal: JsonObject): Promise<Connection> {
  const request: Connection["request"] = ({ method, params }, options) =>
    child.request({ method, params: withEnvelope(params, CLIENT_INFO) }, options);
  const { result } = await request({ method: "server/discover" });
  if (!result) throw new Unanswered(`refused to start: ${textOf(refusal.message)}`);
  const serverInfo = metaOf(result)[META_KEYS.serverInfo] ?? CLIENT_INFO;
  return { ...offerIn(result), revision: STATELESS_REVISION, serverInfo, request };
}

function offerIn({ capabilities, instructions }: JsonObject): Pick<Connection, "capabilities" | "instructions"> {
  return { capabilities: objectOf(capabilities), instructions };
}
