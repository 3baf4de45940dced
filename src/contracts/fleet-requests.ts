// The bodies that claw-api takes. They are also the arguments of its managed tools, so a model reads the descriptions.
import Type from "typebox";
import { Budget } from "./agent-files.ts";
import { MODEL_REF } from "./providers.ts";

const closed = { additionalProperties: false };

export const ServiceName = Type.String({ minLength: 1, description: "A service, or one replica of it." });
export const ClawId = Type.String({ minLength: 1, description: "An agent's id: its service, or `<service>-<n>`." });

export const ServiceRequest = Type.Object({ service: ServiceName }, closed);

export const BudgetRequest = Type.Object({ claw_id: ClawId, ...Type.Partial(Budget).properties }, closed);

export const RestrictRequest = Type.Object(
  {
    claw_id: ClawId,
    allowed_models: Type.Array(Type.String({ pattern: MODEL_REF }), {
      minItems: 1,
      description: "The `provider/model` refs that it keeps, from among those that the pod gives it.",
    }),
  },
  closed,
);

export const PauseRequest = Type.Object(
  {
    until: Type.Optional(Type.String({ description: "When it resumes by itself, in RFC 3339." })),
    reason: Type.Optional(Type.String({ maxLength: 500, description: "For people to read." })),
  },
  closed,
);

export const FireRequest = Type.Object(
  {
    bypass_when: Type.Optional(Type.Boolean({ description: "Fire although its market is closed." })),
    bypass_pause: Type.Optional(Type.Boolean({ description: "Fire although it is paused." })),
  },
  closed,
);

export const EmptyRequest = Type.Object({}, closed);
