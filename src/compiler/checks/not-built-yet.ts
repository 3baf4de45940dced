import { blocking, type Diagnostic, type Place } from "#diagnostics/diagnostic";
import type { Fleet } from "../fleet.ts";

/** Features that compile but that nothing enforces yet, each with the places where a pod uses it. */
const NOT_BUILT: Record<string, (fleet: Fleet) => Place[]> = {
  "an egress list": ({ agents }) =>
    agents.flatMap(({ surfaces }) => surfaces.filter(({ scheme }) => scheme === "egress").map(({ at }) => at)),
};

export function* nothingUnbuiltIsNeeded(fleet: Fleet): Iterable<Diagnostic> {
  for (const [feature, uses] of Object.entries(NOT_BUILT)) {
    const hint = "remove it to start the pod: what cannot be enforced does not start";
    for (const at of uses(fleet)) {
      yield blocking({ code: "not-supported-yet", at, message: `${feature} is not supported yet`, hint });
    }
  }
}
