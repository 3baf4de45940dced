/** What `claw` keeps beside a pod file. Only `runtime` can be deleted without loss. */
export const POD_FOLDERS = {
  runtime: ".claw-runtime",
  /** Tokens and other choices that must last from one `up` to the next. */
  state: ".claw-state",
  auth: ".claw-auth",
  history: ".claw-session-history",
  memory: ".claw-memory",
  skills: ".claw-skills",
  /** What `TRACK` wrappers log. */
  tracked: ".claw-track",
  governance: ".claw-governance",
  tombstones: ".claw-memory-tombstones",
  discovered: ".claw-discovered",
} as const;

export const POD_FILE = "claw-pod.yml";
export const COMPOSE_FILE = "compose.generated.yml";

/** Where the proxy's container sees its folders. */
export const PROXY_FOLDERS = {
  context: "/claw/context",
  auth: "/claw/auth",
  history: "/claw/session-history",
  governance: "/claw/governance",
} as const;

/** Where every agent finds its own lasting notes, whatever its runner. */
export const MEMORY_FOLDER = "/claw/memory";

export const PROXY_SERVICE = "cllama";
export const PROXY_ALIAS = "cllama-passthrough";
export const PROXY_PORT = 8080;
export const PROXY_ADMIN_PORT = 8081;
export const PROXY_URL = `http://${PROXY_SERVICE}:${PROXY_PORT}`;

/** Open agents and the proxy. It reaches the internet. */
export const AGENT_NETWORK = "claw-internal";
/** Sealed agents and the proxy, which is their only way further. */
export const SEALED_NETWORK = "claw-sealed";
