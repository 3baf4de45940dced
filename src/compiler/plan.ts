// What a pod compiles to. It names no networks, addresses or Compose keys: a back end chooses those.

export interface Plan {
  pod: string;
  /** Every container: the operator's services, one workload per replica, and the infra that we add. */
  workloads: Workload[];
  grants: Grant[];
  files: PlannedFile[];
  folders: StateFolder[];
}

export type InfraRole = "cllama" | "claw-api" | "claw-wall" | "claw-mcp-stdio" | "clawdi";

/** What governance adds to a container. What the operator wrote for it in Compose's terms is not repeated here. */
export interface Workload {
  /** The host name, and for an agent its id: `analyst`, or `analyst-0` for a replica. */
  name: string;
  /** The service that it came from; for infra that we add, the same as `name`. */
  service: string;
  ordinal?: number;
  kind: "agent" | "service" | "infra";
  image: { ref: string } | { role: InfraRole };
  /** The `CLAW_TYPE` of an agent. */
  runner?: string;
  /** An agent's models. Only the proxy holds it to them; without one they are what its runner is set to use. */
  models?: { slot: string; ref: string }[];
  aliases: string[];
  labels: Record<string, string>;
  /** Literal values, which win over the operator's. */
  environment: Record<string, string>;
  /** Variables whose values must stay out of the generated file, labels, logs and command lines. */
  secrets: Record<string, string>;
  mounts: Mount[];
  /** Paths that are writable, and empty at each start. */
  scratch: string[];
  /** `uid:gid` or a name. Infra has none here: the back end runs it as the operator. */
  user?: string;
  entrypoint?: string[];
  command?: string[];
  /** Whether a process that reaps orphans is to run ahead of its own. */
  init?: boolean;
  confinement?: Confinement;
  health?: HealthCheck;
  /** Whether it is handed the container engine's socket, and with it the host. */
  engineAccess?: boolean;
  /** Whether it reaches only what it is granted, and the rest of the world only through the proxy's relay. */
  sealed?: boolean;
  /** Whether it calls the machine that it runs on, as `host.docker.internal`. */
  callsHost?: boolean;
  /** A port that the operator's own machine can reach, and no other. */
  loopbackPort?: { inside: number; outside: number };
  /** Workloads that must be healthy before this one starts. */
  after: string[];
}

export interface Confinement {
  readOnlyRoot: boolean;
  /** All others are dropped, and no process may gain new privileges. */
  capabilities: string[];
  processLimit: number;
}

export interface HealthCheck {
  /** Run inside the container, without a shell; exit status 0 means healthy. */
  command: string[];
  startSeconds: number;
}

export interface Mount {
  /** `pod` paths are relative to the pod's folder; `host` paths are absolute. */
  source: { kind: "pod" | "host"; path: string } | { kind: "volume"; name: string };
  target: string;
  writable: boolean;
}

/** `from` may open connections to `to`. Both are workload names. */
export interface Grant {
  from: string;
  to: string;
  reason: "model" | "egress" | "surface" | "tools" | "feed" | "memory" | "history" | "principal" | "context";
}

export interface PlannedFile {
  /** Relative to the pod's folder. */
  path: string;
  content: string | Uint8Array;
  class: "config" | "secret";
  /** The workload that reads it. */
  reader: string;
  /** Whether the reader notices a change by itself. If not, a change restarts it. */
  live: boolean;
  executable?: boolean;
}

/** A folder that a workload writes, made on first use and never deleted. */
export interface StateFolder {
  /** Relative to the pod's folder. */
  path: string;
  writer: string;
}
