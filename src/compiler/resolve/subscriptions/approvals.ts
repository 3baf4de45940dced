import type { ManagedTool } from "#contracts/agent-files";
import { DEFAULT_APPROVAL_TIMEOUT_MS } from "#contracts/approvals";
import type { Service } from "#pod/pod";
import { suggest } from "#text/nearest";
import type { Resolving } from "../resolving.ts";

/** Marks the tools that any entry lists under `approve`. A name that fits none is an error, not a tool left unguarded. */
export function withApprovals(tools: ManagedTool[], agent: Service, { report }: Resolving): ManagedTool[] {
  const guarded = new Set<ManagedTool>();
  for (const [index, entry] of (agent.block.tools ?? []).entries()) {
    if (typeof entry === "string") continue;
    const given = tools.filter(({ execution }) => execution.service === entry.service);
    const names = given.map(({ name }) => name.slice(entry.service.length + 1));
    for (const [position, wanted] of [entry.approve ?? []].flat().entries()) {
      const named = given.filter((_, at) => wanted === "all" || wanted === names[at]);
      for (const tool of named) guarded.add(tool);
      // A service that gave no tools at all has been reported already.
      if (named.length > 0 || given.length === 0) continue;
      const at = agent.locate("tools", index, "approve", position);
      const message = `"${agent.name}" is given no tool "${wanted}" of "${entry.service}" to approve`;
      report({ code: "unknown-tool", at, message, hint: suggest(wanted, names) });
    }
  }
  const approval = { timeout_ms: agent.block["tool-policy"]?.["approval-timeout-ms"] ?? DEFAULT_APPROVAL_TIMEOUT_MS };
  return tools.map((tool) => (guarded.has(tool) ? { ...tool, approval } : tool));
}
