import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { tombstonesPath } from "#contracts/folders";
import { Tombstone } from "#contracts/memory";
import { UserError } from "#diagnostics/user-error";
import { parseJson, readText } from "#files/read";
import { messageOf } from "#text/errors";
import type { MemoryService } from "./memory-service.ts";

const pathOf = ({ folder }: MemoryService, agentId: string): string => join(folder, tombstonesPath(agentId));

/** The entries that this service was told to forget. A damaged line is an error: it could be any of them. */
export function forgottenIds(service: MemoryService, agentId: string): Set<string> {
  const path = pathOf(service, agentId);
  try {
    const lines = (readText(path) ?? "").split("\n");
    const tombstones = lines.map((line, index) =>
      parseJson(Tombstone, `${path}:${index + 1}`, line.trim() || undefined),
    );
    return new Set(tombstones.flatMap((one) => (one?.memory_service === service.name ? one.entry_id : [])));
  } catch (error) {
    throw new UserError(messageOf(error), "repair that line, or remove it and forget its entry again");
  }
}

export function addTombstones(service: MemoryService, agentId: string, entryIds: string[], reason?: string): void {
  const path = pathOf(service, agentId);
  const shared = { version: 1, ts: new Date().toISOString(), agent_id: agentId, memory_service: service.name } as const;
  const lines = entryIds.map((entry_id) => `${JSON.stringify({ ...shared, entry_id, reason } satisfies Tombstone)}\n`);
  // An editor may have left the last line without its end.
  if (/[^\n]$/.test(readText(path) ?? "")) lines.unshift("\n");
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, lines.join(""), { mode: 0o600, flush: true });
}
