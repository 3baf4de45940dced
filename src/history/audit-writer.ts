import { join } from "node:path";
import { AUDIT_FILE, AUDIT_ID_PREFIX, type AuditDetails, type AuditType } from "#contracts/audit";
import { messageOf } from "#text/errors";
import { ChainedLog, type Retention } from "./chained-log.ts";
import { nextTimestamp } from "./clock.ts";

const FLUSH_MS = 50;

export interface AuditOptions {
  /** Absent for events that belong to no agent. */
  agentId?: string;
  /** Where `audit.jsonl` is kept. Without one, events are only printed. */
  folder?: string;
  retention: Retention;
  /** Gets each event as a line of JSON. */
  print(line: string): void;
  observer?: { note(type: AuditType, details: AuditDetails): void };
}

/** Writes one agent's audit events. They wait in memory for a moment, so that a turn's events share one write. */
export class AuditWriter {
  private readonly options: AuditOptions;
  private readonly log: ChainedLog | undefined;
  private readonly owner: string;
  /** Events as JSON without their braces. */
  private waiting: string[] = [];
  private timer: Timer | undefined;

  constructor(options: AuditOptions) {
    const { agentId, folder, retention } = options;
    this.options = options;
    this.owner = agentId ? `,"claw_id":${JSON.stringify(agentId)}` : "";
    this.log = folder ? new ChainedLog(join(folder, AUDIT_FILE), AUDIT_ID_PREFIX, retention) : undefined;
  }

  emit(type: AuditType, details: AuditDetails, model?: string): void {
    const own = JSON.stringify(details).slice(1, -1);
    const asked = model ? `,"model":${JSON.stringify(model)}` : "";
    const intervention = details.intervention ? "" : ',"intervention":null';
    const event = `"ts":"${nextTimestamp()}","type":"${type}"${this.owner}${asked}${intervention}${own && `,${own}`}`;
    this.options.observer?.note(type, details);
    this.options.print(`{${event}}\n`);
    if (!this.log) return;
    this.waiting.push(event);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.flush();
    }, FLUSH_MS);
  }

  /** Never throws: the events were printed too, and a full disk already stops turns through their history. */
  flush(): void {
    const { log, waiting } = this;
    if (!log || waiting.length === 0) return;
    this.waiting = [];
    try {
      log.prepare();
      let lines = "";
      for (const event of waiting) {
        const line = `{"version":1,"prev":"${log.head}",${event}`;
        lines += line + log.seal(line);
      }
      log.write(lines);
    } catch (error) {
      console.error(`cannot store ${waiting.length} audit events: ${messageOf(error)}`);
    }
  }
}
