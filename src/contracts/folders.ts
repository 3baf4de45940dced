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
