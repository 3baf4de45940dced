import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { AUDIT_FILE } from "#contracts/audit";
import { HISTORY_FILE } from "#contracts/history";
import type { Heads } from "./head-digest.ts";
import { type LogReport, verifyLog } from "./verify-log.ts";

/** Checks every log that is under `root` or was when the heads were `kept`. The keys are as in those. */
export function verifyRecords(root: string, kept: Heads = new Map()): Map<string, LogReport> {
  const folders = readdirSync(root).filter((name) => statSync(join(root, name)).isDirectory());
  const found = folders.flatMap((folder) => [`${folder}/${AUDIT_FILE}`, `${folder}/${HISTORY_FILE}`]);
  const reports = new Map<string, LogReport>();
  for (const log of [...new Set([...found, ...kept.keys()])].sort()) {
    const report = verifyLog(join(root, log), log.endsWith(HISTORY_FILE), kept.get(log));
    if (report.fault || report.chainedLines + report.unchainedLines + report.tornLines > 0) reports.set(log, report);
  }
  return reports;
}
