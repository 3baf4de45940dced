import { BLOCK_DEFAULTS } from "#contracts/agent-files";
import { splitRef } from "#contracts/providers";
import type { Diagnostic } from "#diagnostics/diagnostic";
import { hasPrice } from "#prices/catalog";
import type { Fleet } from "../fleet.ts";
import { placeOfModel } from "../resolve/models.ts";

export function* governanceNeedsProxy({ agents }: Fleet): Iterable<Diagnostic> {
  // An image that is not here may have a CLLAMA of its own.
  for (const { name, service } of agents.filter(({ type, proxied }) => type && !proxied)) {
    const { tools, feeds, memory, budget, context } = service.block;
    const uses = { tools: tools?.length, feeds: feeds?.length, memory, budget, context: context?.blocks?.length };
    for (const [key] of Object.entries(uses).filter(([, isUsed]) => isUsed)) {
      const message = `"${name}" has ${key === "budget" ? "a budget" : key}, and no proxy to apply ${key.endsWith("s") ? "them" : "it"}`;
      yield {
        code: "needs-proxy",
        at: service.locate(key),
        message,
        hint: "add `cllama: passthrough` to its x-claw block",
      };
    }
  }
}

export function* budgetsAreSound({ agents }: Fleet): Iterable<Diagnostic> {
  for (const { block, locate } of agents.map(({ service }) => service)) {
    if (!block.budget) continue;
    if (!block.budget["limit-usd"] && !block.budget["max-requests"]) {
      yield {
        code: "empty-budget",
        at: locate("budget"),
        message: "this budget caps nothing",
        hint: "add `limit-usd` or `max-requests`",
      };
    }
  }
}

/** The proxy refuses a model that it cannot charge against a dollar cap. */
export function* cappedModelsArePriced({ pod, agents }: Fleet): Iterable<Diagnostic> {
  const declared = Object.keys(pod.block.prices ?? {});
  for (const ref of declared.filter((ref) => !splitRef(ref))) {
    yield {
      code: "bad-value",
      at: pod.locate("prices", ref),
      message: `"${ref}" is not a provider/model`,
      hint: "write it as in `models`",
    };
  }

  const capped = agents.filter(
    ({ proxied, service: { block } }) =>
      proxied && block.budget?.["limit-usd"] && block.budget.behavior !== "soft_alert",
  );
  const refs = new Set(capped.flatMap(({ models }) => models.map(({ ref }) => ref)));
  const unpriced = new Set([...refs].filter((ref) => !declared.includes(ref) && !hasPrice(ref)));
  for (const agent of capped) {
    for (const { slot, ref } of agent.models.filter(({ ref }) => unpriced.has(ref))) {
      yield {
        code: "unpriced-model",
        at: placeOfModel(agent, { slot, ref }),
        message: `"${agent.name}" has a dollar cap, and ${ref} has no known price`,
        hint: `add \`prices: {"${ref}": {input: 3, output: 15}}\` to the pod's x-claw, in dollars per million tokens`,
      };
    }
  }
}

export function* toolPoliciesAreSound({ agents }: Fleet): Iterable<Diagnostic> {
  for (const { service } of agents) {
    const { "timeout-per-tool-ms": each, "total-timeout-ms": total } = service.block["tool-policy"] ?? {};
    if (each && total && total < each) {
      const at = service.locate("tool-policy", "total-timeout-ms");
      yield {
        code: "bad-value",
        at,
        message: "the whole turn has less time than one tool",
        hint: `raise it to ${each} or more`,
      };
    }
  }
}

export function* contextBlocksFit({ agents }: Fleet): Iterable<Diagnostic> {
  for (const { service } of agents) {
    const ids = new Set<string>();
    for (const [index, block] of (service.block.context?.blocks ?? []).entries()) {
      const { id, text, "max-chars": limit = BLOCK_DEFAULTS.max_chars } = block;
      const at = service.locate("context", "blocks", index);
      const { length } = [...text.trim()];
      if (ids.has(id)) {
        yield {
          code: "duplicate-id",
          at,
          message: `there are two context blocks with the id "${id}"`,
          hint: "rename one",
        };
      }
      if (length > limit) {
        yield {
          code: "block-too-long",
          at,
          message: `"${id}" has ${length} characters, and may have ${limit}`,
          hint: "shorten it, or raise its `max-chars`",
        };
      }
      ids.add(id);
    }
  }
}
