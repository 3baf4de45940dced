import { DASHBOARD_PRINCIPAL } from "#contracts/dashboard";
import { DASHBOARD_VERBS, MASTER_VERBS, type Principal, READ_VERBS } from "#contracts/fleet";
import type { Place } from "#diagnostics/diagnostic";
import type { HeldPrincipal } from "../fleet.ts";
import { findService, type Resolving } from "./resolving.ts";

type Powers = Omit<Principal, "name" | "token">;

/** Who may call claw-api; undefined for a pod that has no master, schedule or dashboard, and so no claw-api. */
export function resolvePrincipals(resolving: Resolving, hasDashboard: boolean): HeldPrincipal[] | undefined {
  const { pod, facts, tokens } = resolving;
  const { master } = pod.block;
  checkMaster(resolving, hasDashboard);
  const agents = [...facts.services.values()].filter(({ service }) => service.isAgent);
  const isScheduled = agents.some(({ service, image }) => service.block.invoke?.length || image.invocations.length);
  if (!master && !isScheduled && !hasDashboard) return undefined;

  const byName = new Map<string, HeldPrincipal>();
  const add = (name: string, powers: Powers, holder = byName.get(name)?.holder): void => {
    byName.set(name, { principal: { name, token: `capi_${tokens(`principal/${name}`)}`, ...powers }, holder });
  };
  const pods = [pod.name];
  add(DASHBOARD_PRINCIPAL, { verbs: [...DASHBOARD_VERBS], pods });
  if (isScheduled) add("claw-scheduler", { verbs: ["schedule.read", "schedule.control"], pods });
  for (const { name, block } of pod.services) {
    if (block["claw-api"]) add(name, { verbs: [...READ_VERBS], services: [name], claw_ids: [name] }, name);
  }
  if (master) add(master, { verbs: [...MASTER_VERBS], pods }, master);

  checkDeclared(new Set([...byName.values()].map(({ holder }) => holder)), resolving);
  for (const { name, scope, "inject-into": holder, ...powers } of pod.block.principals ?? []) {
    add(name, scope ? { ...powers, pods } : powers, holder);
  }
  return [...byName.values()];
}

export function tokenHeldBy(service: string, { principals }: Pick<Resolving, "principals">): string | undefined {
  return principals?.find(({ holder }) => holder === service)?.principal.token;
}

function checkMaster(resolving: Resolving, hasDashboard: boolean): void {
  const { pod, report } = resolving;
  const { master, principals } = pod.block;
  if (master) {
    const at = pod.locate("master");
    const isPlainService = findService(master, at, resolving)?.service.isAgent === false;
    if (isPlainService) {
      report({
        code: "not-an-agent",
        at,
        message: `the master "${master}" is not an agent`,
        hint: "name a service that has an x-claw block",
      });
    }
    return;
  }
  const needsMaster = (key: string, at: Place): void =>
    report({
      code: "needs-master",
      at,
      message: `"${key}" needs a master`,
      hint: "add `master: <agent>` to the pod's x-claw",
    });
  if (principals?.length && !hasDashboard) needsMaster("principals", pod.locate("principals"));
  for (const service of pod.services) {
    if (service.block["claw-api"]) needsMaster("claw-api", service.locate("claw-api"));
  }
}

function checkDeclared(holders: Set<string | undefined>, resolving: Resolving): void {
  const { pod, report } = resolving;
  const names = new Set<string>();
  for (const [index, entry] of (pod.block.principals ?? []).entries()) {
    const { name, verbs, scope, "inject-into": holder } = entry;
    const refuse = (key: string, message: string, hint: string): void =>
      report({ code: "bad-principal", at: pod.locate("principals", index, key), message, hint });
    const hasLists = [entry.services, entry.claw_ids, entry.compose_services].some((list) => list?.length);

    if (names.has(name)) refuse("name", `there are two principals named "${name}"`, "rename one");
    if (verbs.length === 0) refuse("verbs", `"${name}" has no verbs`, "list what it may do, such as `fleet.status`");
    if (scope && hasLists) refuse("scope", "`scope: pod` already covers everything", "remove it, or the lists");
    if (
      holder &&
      findService(holder, pod.locate("principals", index, "inject-into"), resolving) &&
      holders.has(holder)
    ) {
      refuse(
        "inject-into",
        `"${holder}" already holds another principal's token`,
        "a service holds one token; merge the two",
      );
    }
    names.add(name);
    holders.add(holder);
  }
}
