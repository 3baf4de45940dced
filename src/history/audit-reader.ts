import { readdirSync } from "node:fs";
import { join } from "node:path";
import { AUDIT_FILE, type AuditEvent } from "#contracts/audit";
import { parseTime } from "#contracts/time";
import { parseObject, textOf } from "#json/values";
import { linesFrom } from "./segments.ts";

export interface AuditQuery {
  /** Epoch milliseconds, inclusive. */
  since?: number;
  agentId?: string;
  types?: string[];
  /** Told of each line that cannot be read, such as one torn by a crash. */
  onDamage?: (file: string, offset: number) => void;
}

/** A pod's events in order of time, from the files of all its agents. */
export function* readAudit(historyRoot: string, query: AuditQuery = {}): Generator<AuditEvent> {
  const folders = query.agentId ? [query.agentId] : readdirSync(historyRoot);
  const sources = folders.map((folder) => eventsIn(join(historyRoot, folder, AUDIT_FILE), query));
  // Each source's next event, latest first. Every stamp has the same form, so text order is time order.
  const next: { event: AuditEvent; source: Generator<AuditEvent> }[] = [];
  const advance = (source: Generator<AuditEvent>): void => {
    const { done, value: event } = source.next();
    if (!done) next.splice(next.findLastIndex((other) => other.event.ts > event.ts) + 1, 0, { event, source });
  };
  try {
    sources.forEach(advance);
    for (let earliest = next.pop(); earliest; earliest = next.pop()) {
      yield earliest.event;
      advance(earliest.source);
    }
  } finally {
    for (const source of sources) source.return(undefined);
  }
}

function* eventsIn(path: string, { since, types, onDamage }: AuditQuery): Generator<AuditEvent> {
  let hasReachedSince = since === undefined;
  for (const { bytes, file, offset } of linesFrom(path, since)) {
    const event = parseObject(bytes.toString());
    if (!event || typeof event.ts !== "string") {
      onDamage?.(file.path, offset);
      continue;
    }
    hasReachedSince ||= (parseTime(event.ts) ?? 0) >= (since ?? 0);
    if (hasReachedSince && (!types || types.includes(textOf(event.type)))) yield event as AuditEvent;
  }
}
