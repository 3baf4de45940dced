import { ServiceRequest } from "#contracts/fleet-requests";
import { isDiskFull } from "#files/disk";
import { messageOf } from "#text/errors";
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
  const { roster, overrides } = api;
  const { service } = await call.body(ServiceRequest);
  const members = call.workloads(service, roster.members, "compose_services");
  const mark = { quarantined: true, at: new Date().toISOString(), by: call.caller.name };
  try {
    for (const { name } of members) overrides.write(name, "quarantine", mark);
  } catch (error) {
    await stopAll(members, api);
    const caveat = "but is not marked as quarantined, so `claw up` would start it; repeat this once that is put right";
    throw new ApiError(isDiskFull(error) ? 507 : 500, `"${service}" is stopped, ${caveat}: ${messageOf(error)}`);
  }
  return { quarantined: service, count: Math.max(members.length, await stopAll(members, api)) };
}

/** Finishes each quarantine that a crash, ours or the engine's, cut off between the mark and the stop. */
export async function stopQuarantined(api: ApiState): Promise<void> {
  const { roster, overrides, containers } = api;
  const marked = roster.members.filter(({ name }) => overrides.isQuarantined(name));
  if (marked.length === 0) return;
  const loose = (await containersOf(marked, api)).filter(({ state }) => state !== "stopped");
  await Promise.all(loose.map((container) => containers.stop(container)));
}

/** Says how many containers they have. */
async function stopAll(members: Member[], api: ApiState): Promise<number> {
  const found = await containersOf(members, api);
  await Promise.all(found.map((container) => api.containers.stop(container)));
  return found.length;
}

async function containersOf(members: Member[], { containers }: ApiState): Promise<Container[]> {
  const names = new Set(members.map(({ name }) => name));
  return [...(await containers.list()).values()].filter(({ workload }) => names.has(workload));
}
