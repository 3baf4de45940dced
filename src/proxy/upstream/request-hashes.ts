import type { AuditDetails } from "#contracts/audit";
import type { Piece } from "#json/piece";
import type { ModelRequest } from "../request/model-request.ts";
import type { Turn } from "../turn/turn.ts";

/** Digests of the parts that a provider's cache depends on. When it stops hitting, the audit shows which one moved. */
export function requestHashes(turn: Turn, request: ModelRequest): AuditDetails {
  const { systemField } = turn.dialect.requests;
  const systemOf = ({ fields, messages }: ModelRequest): Piece | undefined =>
    (systemField && fields.get(systemField)) || (messages[0]?.role === "system" ? messages[0] : undefined);
  return {
    static_system_hash: systemOf(turn.original)?.digest,
    first_system_hash: systemOf(request)?.digest,
    first_non_system_hash: request.messages.find(({ role }) => role !== "system")?.digest,
    dynamic_context_hash: turn.injected?.digest,
    tools_hash: request.fields.get("tools")?.digest,
  };
}
