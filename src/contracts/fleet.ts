// Where claw-api is, and who may do what there.
import Type, { type Static } from "typebox";

export const API_SERVICE = "claw-api";
export const API_URL = `http://${API_SERVICE}:8080`;

export const READ_VERBS = [
  "fleet.status",
  "fleet.logs",
  "fleet.query_metrics",
  "fleet.alerts",
  "agent.context",
  "schedule.read",
] as const;
export const MASTER_VERBS = [
  ...READ_VERBS,
  "schedule.control",
  "fleet.restart",
  "fleet.quarantine",
  "fleet.budget.set",
  "fleet.model.restrict",
] as const;
/** A person's verbs: no agent has the last three unless the pod grants them. */
export const DASHBOARD_VERBS = [...READ_VERBS, "agent.history", "approval.read", "approval.decide"] as const;
/** Only the pod can grant the last four. With `fleet.govern_self` an agent may change its own budget and models. */
export const VERBS = [
  ...MASTER_VERBS,
  "fleet.govern_self",
  "agent.history",
  "approval.read",
  "approval.decide",
] as const;
export type Verb = (typeof VERBS)[number];

const Globs = Type.Optional(Type.Array(Type.String()));

export const Principal = Type.Object({
  name: Type.String(),
  token: Type.String(),
  verbs: Type.Array(Type.String()),
  holder: Type.Optional(Type.String({ description: "The service that is given its token." })),
  pods: Globs,
  services: Globs,
  claw_ids: Globs,
  compose_services: Globs,
});
export type Principal = Static<typeof Principal>;

/** principals.json */
export const PrincipalsFile = Type.Object({
  version: Type.Optional(Type.Literal(1)),
  principals: Type.Array(Principal),
});
export type PrincipalsFile = Static<typeof PrincipalsFile>;
