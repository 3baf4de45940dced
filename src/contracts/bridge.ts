// What `claw` and claw-mcp-stdio agree on.

export const BRIDGE_ROLE = "claw-mcp-stdio";
export const BRIDGE_PORT = 8080;
const BRIDGE_PATH = "/mcp";

/** The path that the bridge serves, given its `CLAW_MCP_STDIO_PATH`. */
export function bridgePath(setting: string | undefined): string {
  return (setting?.trim() || BRIDGE_PATH).replace(/^\/?/, "/");
}

/** Stands for a server's arguments in a snapshot, which is made to be committed: some servers take a key as one. */
export function argumentsDigest(args: string[] = []): string {
  return Bun.SHA256.hash(JSON.stringify(args), "hex");
}
