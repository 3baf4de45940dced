// Live overrides in `<governance dir>/<agent id>/`: claw-api writes them and the proxy reads them.
// budget.json holds any fields of a Budget.
import Type, { type Static } from "typebox";

/** model-restrict.json */
export const ModelRestriction = Type.Object({ allowed_models: Type.Array(Type.String()) });
export type ModelRestriction = Static<typeof ModelRestriction>;

/** quarantine.json */
export const Quarantine = Type.Object({
  quarantined: Type.Boolean(),
  at: Type.Optional(Type.String()),
  by: Type.Optional(Type.String()),
});
export type Quarantine = Static<typeof Quarantine>;
