import type { ToolManifest } from "#contracts/agent-files";
import type { AuditDetails, AuditType } from "#contracts/audit";
import type { MemoryOp, TracedRound } from "#contracts/history";
import type { JsonObject } from "#json/values";
import type { Agent } from "../agents/agent.ts";
import type { AgentConfig, WindowedBudget } from "../agents/agent-config.ts";
import { Spend } from "../budget/spend.ts";
import type { Addition } from "../context/overlay.ts";
import type { Section } from "../context/section.ts";
import type { Assembler, Dialect, StreamRelay } from "../dialects/dialect.ts";
import type { ProxyError } from "../proxy-error.ts";
import type { ProxyState } from "../proxy-state.ts";
import type { Message } from "../request/message.ts";
import { ModelRequest } from "../request/model-request.ts";
import type { Candidate } from "../routing/candidates.ts";
import type { Endpoint } from "../routing/endpoints.ts";
import type { TurnSpans } from "../telemetry/turn-spans.ts";
import type { MadeCall } from "../tools/duplicates.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { type HeaderMap, headersForProvider } from "../upstream/headers.ts";
import type { Client } from "./client.ts";

/** A finished answer whose last bytes the client does not have yet. */
export interface Answer {
  /** All rounds joined, in the dialect's unstreamed shape. */
  json: JsonObject;
  /** The same as text: the provider's own bytes, if nothing was changed. */
  bytes: Buffer;
  headers: HeaderMap;
}

/** One step of a turn. It may act before `next`, after it, or instead of it by throwing a ProxyError. */
export type Stage = (turn: Turn, next: (turn: Turn) => Promise<Answer>) => Promise<Answer>;

const NO_REQUEST = new ModelRequest(new Map(), undefined, []);

/** One request from an agent, and what the stages have made of it so far. */
export class Turn {
  readonly proxy: ProxyState;
  readonly agent: Agent;
  /** As it stood when the whole request had come. */
  config: AgentConfig;
  readonly endpoint: Endpoint;
  readonly dialect: Dialect;
  readonly http: Request;
  readonly client: Client;
  readonly startedAt = performance.now();
  readonly providerHeaders: HeaderMap;
  /** With its `?`, or empty. */
  readonly query: string;

  /** What it counts for in the agent's load. */
  reservedBytes = 0;
  /** As the agent sent it. */
  original = NO_REQUEST;
  /** As the provider will get it, but for the model and the hidden rounds. */
  request = NO_REQUEST;
  requestedModel = "";
  isStream = false;
  /** The models still worth trying, best first. */
  candidates: Candidate[] = [];
  /** The budget to enforce, if there is one that refuses. */
  cap: WindowedBudget | undefined;
  /** The managed tools that this turn may use. */
  tools: ToolManifest | undefined;
  toolbox: Toolbox | undefined;
  /** All the context that holds now, and the part of it that the model did not have yet. */
  context: { current: Section[]; news: Section[] } | undefined;
  /** How the recall went, if there was one. */
  recalled: MemoryOp | undefined;
  /** The context message added in this turn. */
  injected: Message | undefined;
  /** Tool rounds that the runner never sees. */
  hidden: Message[] = [];
  /** The provider's ids for the replies of this turn that those rounds answered. */
  readonly hiddenReplyIds: string[] = [];
  /** The calls of the turn that this one retries, which must not run again. */
  earlierCalls: MadeCall[] | undefined;
  /** Keeps the tool rounds so far, in case the turn then fails. */
  keepProgress: ((progress: Pick<Addition, "hidden" | "calls" | "unfinishedAt">) => void) | undefined;
  /** Awaited when a provider has agreed to stream, before the client gets any of it. It may throw. */
  beforeStream: ((headers: HeaderMap) => Promise<void>) | undefined;
  relay: StreamRelay | undefined;
  /** What has come of the latest streamed round. */
  assembler: Assembler | undefined;

  readonly spend = new Spend();
  /** Only while the turn is being traced. */
  spans: TurnSpans | undefined;
  readonly trace: TracedRound[] = [];
  readonly interventions: string[] = [];
  /** The latest model called, and the request of the first round. */
  called: { candidate: Candidate; request: ModelRequest } | undefined;
  /** The turn's line in history, once written. */
  recorded: { id: string; ts: string } | undefined;

  /** Set by whatever the turn is waiting for, to be told if it should give up. */
  onStop: ((reason: ProxyError) => void) | undefined;
  private stoppedBy: ProxyError | undefined;

  constructor(proxy: ProxyState, agent: Agent, endpoint: Endpoint, http: Request, query: string, client: Client) {
    this.proxy = proxy;
    this.agent = agent;
    this.config = agent.config;
    this.tools = agent.config.tools;
    this.endpoint = endpoint;
    this.dialect = endpoint.dialect;
    this.http = http;
    this.query = query;
    this.client = client;
    this.providerHeaders = headersForProvider(http.headers);
  }

  audit(type: AuditType, details: AuditDetails): void {
    this.agent.audit.emit(type, details, this.requestedModel);
    this.spans?.note(type, details);
  }

  /** Records that we changed or refused something. */
  intervene(intervention: string, details?: AuditDetails): void {
    this.interventions.push(intervention);
    this.audit("intervention", { intervention, ...details });
  }

  noteCall(candidate: Candidate, request: ModelRequest): void {
    this.called = { candidate, request: this.called && this.trace.length > 0 ? this.called.request : request };
  }

  /** Ends the turn from outside: the client left, or time ran out. */
  stop(reason: ProxyError): void {
    this.stoppedBy ??= reason;
    this.onStop?.(reason);
  }

  get isStopped(): boolean {
    return this.stoppedBy !== undefined;
  }

  throwIfStopped(): void {
    if (this.stoppedBy) throw this.stoppedBy;
  }

  /** Waits for `event`, but no longer than `ms`. It throws if the turn is stopped meanwhile. */
  async wait(event: Promise<void>, ms: number): Promise<void> {
    this.throwIfStopped();
    const { promise, resolve } = Promise.withResolvers<unknown>();
    const timer = setTimeout(resolve, ms);
    this.onStop = resolve;
    event.then(resolve);
    await promise;
    clearTimeout(timer);
    this.onStop = undefined;
    this.throwIfStopped();
  }
}
