import { ServiceRequest } from "#contracts/fleet-requests";
import type { ApiState } from "../api-state.ts";
import type { Container } from "../containers/containers.ts";
import { ApiError } from "../http/api-error.ts";
import type { Call } from "../http/call.ts";
import type { Member } from "../pod/roster.ts";

export async function restart(call: Call, api: ApiState): Promise<object> {
  const { roster, containers, overrides } = api;
  const { service } = await call.body(ServiceRequest);
  const members = call.workloads(service, roster.members, "compose_services");
  const free = members.filter(({ name }) => !overrides.isQuarantined(name));
  if (free.length === 0) throw new ApiError(409, `"${service}" is quarantined until an operator releases it`);

  const found = await containersOf(free, api);
  if (found.length === 0) throw new ApiError(409, `"${service}" has no container; only \`claw up\` makes one`);
  await Promise.all(
    found.map(async (container) => {
      await containers.restart(container);
      // A quarantine that came in the meantime found nothing running to stop.
      if (overrides.isQuarantined(container.workload)) await containers.stop(container);
    }),
  );
  return { restarted: service, count: found.length };
}

/** The mark comes first: with it the proxy refuses the agent, even if its container cannot be stopped. */
export async function quarantine(call: Call, api: ApiState): Promise<object> {
  const { roster, containers, overrides } = api;
  const { service } = await call.body(ServiceRequest);
  const members = call.workloads(service, roster.members, "compose_services");
  const mark = { quarantined: true, at: new Date().toISOString(), by: call.caller.name };
  for (const { name } of members) overrides.write(name, "quarantine", mark);

  const found = await containersOf(members, api);
  await Promise.all(found.map((container) => containers.stop(container)));
  return { quarantined: service, count: Math.max(members.length, found.length) };
}

async function containersOf(members: Member[], { containers }: ApiState): Promise<Container[]> {
  const names = new Set(members.map(({ name }) => name));
  return [...(await containers.list()).values()].filter(({ workload }) => names.has(workload));
}
