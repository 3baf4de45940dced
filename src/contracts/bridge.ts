// What `claw` and claw-mcp-stdio agree on.

export const BRIDGE_ROLE = "claw-mcp-stdio";
export const BRIDGE_PORT = 8080;
export const BRIDGE_PATH = "/mcp";
