import {
  type Context,
  type Link,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { parseTraceParent } from "@opentelemetry/core";
import type { AuditDetails, AuditType } from "#contracts/audit";
import type { JsonObject } from "#json/values";
import type { Call, Charge } from "../budget/charge.ts";
import type { Turn } from "../turn/turn.ts";
import { type Operation, operationOf, roundOperation, turnOperation } from "./conventions.ts";

/** The trace of one turn. A child is made when its work has ended, from what the audit is told of it. */
export class TurnSpans {
  private readonly tracer: Tracer;
  private readonly turn: Turn;
  private readonly root: Span;
  private readonly parent: Context;
  /** Turns `performance.now()` into the time of day. */
  private readonly origin = Date.now() - performance.now();

  constructor(tracer: Tracer, turn: Turn) {
    const options = { kind: SpanKind.SERVER, startTime: this.origin + turn.startedAt, links: linksOf(turn) };
    this.tracer = tracer;
    this.turn = turn;
    this.root = tracer.startSpan(`invoke_agent ${turn.agent.id}`, options, ROOT_CONTEXT);
    this.parent = trace.setSpan(ROOT_CONTEXT, this.root);
  }

  get isSampled(): boolean {
    return this.root.isRecording();
  }

  note(type: AuditType, event: AuditDetails): void {
    if (type === "response" || type === "error") return void this.end(this.root, turnOperation(this.turn, event));
    const operation = operationOf(type, event);
    if (operation) this.addChild(operation, performance.now() - (event.latency_ms ?? 0));
  }

  /** One call to one model, with its reply or its failure. */
  noteRound(call: Call, charge: Charge | undefined, outcome: { reply: JsonObject } | { error: unknown }): void {
    this.addChild(roundOperation(this.turn, call, charge, outcome), call.startedAt);
  }

  private addChild(operation: Operation, startedAt: number): void {
    const { name, kind } = operation;
    this.end(this.tracer.startSpan(name, { kind, startTime: this.origin + startedAt }, this.parent), operation);
  }

  private end(span: Span, { attributes, errorType }: Pick<Operation, "attributes" | "errorType">): void {
    span.setAttributes(attributes);
    if (errorType) span.setAttribute("error.type", errorType).setStatus({ code: SpanStatusCode.ERROR });
    span.end(this.origin + performance.now());
  }
}

/** The agent's own span is a link and not a parent, since a parent would let it choose whether it is traced. */
function linksOf({ http }: Turn): Link[] {
  const context = parseTraceParent(http.headers.get("traceparent") ?? "");
  return context ? [{ context }] : [];
}
