import { join } from "node:path";
import type { AuditEvent } from "#contracts/audit";
import { POD_FOLDERS } from "#contracts/folders";
import { readAudit } from "#history/audit-reader";
import { printable } from "#text/printable";

const LOOK_BACK_MS = 3_600_000;

/** A line for each agent whose latest turn failed. At its cap, or with a bad key, it still passes every probe. */
export function failedTurns(folder: string, agents: string[]): string[] {
  const root = join(folder, POD_FOLDERS.history);
  const query = { since: Date.now() - LOOK_BACK_MS, types: ["response", "error"] };
  return agents.flatMap((agentId) => {
    let latest: AuditEvent | undefined;
    // An error with no status is of something beside the turn, such as a report to the policy service.
    for (const event of readAudit(root, { ...query, agentId })) if (event.status_code) latest = event;
    if (latest?.type !== "error") return [];
    return printable(`the latest turn of ${agentId} failed, at ${latest.ts.slice(0, 19)}Z: ${latest.error}`);
  });
}
