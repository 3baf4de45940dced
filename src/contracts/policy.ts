// What a policy evaluator may answer. Every field is optional, and an answer that does not fit is no answer.
import Type from "typebox";

const JsonDocument = Type.Record(Type.String(), Type.Unknown());
const intervention = Type.Optional(Type.String({ description: "A name to put on record." }));
const reason = Type.Optional(Type.String({ description: "Shown to the agent with a denial." }));

/** To `/policy/gate-request`. */
export const RequestVerdict = Type.Object({
  verdict: Type.Optional(Type.Enum(["allow", "deny"])),
  reason,
  intervention,
  tool_filter: Type.Optional(
    Type.Object({
      mode: Type.Enum(["allow_list", "deny_list"]),
      tools: Type.Optional(
        Type.Union([Type.Array(Type.String()), Type.Null()], { description: "Managed tools, as `<service>.<tool>`." }),
      ),
    }),
  ),
});

/** To `/policy/decorate`. */
export const Decoration = Type.Object({
  messages_patch: Type.Optional(Type.Array(JsonDocument, { description: "Messages to append." })),
  system_patch: Type.Optional(
    Type.Union([Type.String(), Type.Array(JsonDocument)], { description: "Appended to the system prompt." }),
  ),
  intervention,
});

/** To `/policy/gate-response`. */
export const ResponseVerdict = Type.Object({
  verdict: Type.Optional(Type.Enum(["allow", "deny", "amend"])),
  reason,
  intervention,
  amended_body: Type.Optional(Type.Union([JsonDocument, Type.String()], { description: "A whole reply." })),
});
