import { splitRef } from "#contracts/providers";
import type { Agent } from "../agents/agent.ts";
import { ProxyError } from "../proxy-error.ts";
import { allowedModels } from "../routing/model-policy.ts";

/** Lists the models that the agent may use, or describes one. Each has the fields of both SDKs. */
export function serveModels(agent: Agent, wanted: string): Response {
  const refs = new Set(allowedModels(agent.config)?.map(({ ref }) => ref));
  const data = [...refs].map((id) => ({
    id,
    object: "model",
    type: "model",
    display_name: id,
    owned_by: splitRef(id)?.provider,
    created: 0,
    created_at: "1970-01-01T00:00:00Z",
  }));
  if (!wanted) {
    return Response.json({
      object: "list",
      data,
      has_more: false,
      first_id: data[0]?.id ?? null,
      last_id: data.at(-1)?.id ?? null,
    });
  }
  const model = data.find(({ id }) => id === wanted || splitRef(id)?.model === wanted);
  if (!model)
    throw new ProxyError(404, "model_not_found", "that is not one of this agent's models; GET /v1/models lists them");
  return Response.json(model);
}
