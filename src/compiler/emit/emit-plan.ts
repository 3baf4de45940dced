import { replicasOf } from "#pod/replicas";
import type { Fleet } from "../fleet.ts";
import type { Grant, Plan } from "../plan.ts";
import { emitAgents } from "./agents.ts";
import { emitApi } from "./api.ts";
import { emitClawdi } from "./clawdi.ts";
import { emitProxy } from "./proxy.ts";
import { emitServices } from "./services.ts";
import { emitWall } from "./wall.ts";

export function emitPlan(fleet: Fleet): Plan {
  const parts = [emitAgents, emitServices, emitProxy, emitApi, emitWall, emitClawdi].flatMap((emit) => emit(fleet));
  return {
    pod: fleet.pod.name,
    workloads: parts.map(({ workload }) => workload),
    grants: fleet.grants.flatMap((grant) => byReplica(grant, fleet)),
    files: parts.flatMap(({ workload, files = [] }) => files.map((file) => ({ ...file, reader: workload.name }))),
    folders: parts.flatMap(({ workload, folders = [] }) => folders.map((path) => ({ path, writer: workload.name }))),
  };
}

function byReplica({ from, to, reason }: Grant, { facts }: Fleet): Grant[] {
  const workloadsOf = (name: string): string[] => {
    const service = facts.services.get(name)?.service;
    return service ? replicasOf(service) : [name];
  };
  return workloadsOf(from).flatMap((caller) => workloadsOf(to).map((callee) => ({ from: caller, to: callee, reason })));
}
