import { DO_NOT_RETRY, ProxyError } from "../proxy-error.ts";
import type { Stage } from "./turn.ts";

export const refuseQuarantined: Stage = (turn, next) => {
  if (!turn.config.isQuarantined) return next(turn);
  turn.intervene("quarantined");
  throw new ProxyError(403, "quarantined", "this agent is quarantined until an operator releases it", {
    headers: DO_NOT_RETRY,
  });
};
