import { PodBlock } from "#contracts/pod-file/pod-block";
import { ServiceBlock } from "#contracts/pod-file/service-block";
import type { JsonObject } from "#json/values";
import type { Shape } from "#pod/conform";

const VARIABLE = { $ref: "#/definitions/variable" };

/** JSON Schema for a pod file as it is typed. Compose's own keys are left to Compose's schema. */
export function editorSchema(): JsonObject {
  const withBlock = (block: object): JsonObject => ({ "x-claw": { ...asTyped(block), type: ["object", "null"] } });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "claw-pod.yml",
    type: "object",
    properties: {
      ...withBlock(PodBlock),
      services: { type: "object", additionalProperties: { type: "object", properties: withBlock(ServiceBlock) } },
    },
    definitions: { variable: { type: "string", pattern: "\\$\\{.+\\}" } },
  };
}

/** What is typed is looser than what is loaded: it has variables, unquoted ids and other spellings. */
function asTyped({ expected: _expected, spellings: _spellings, later: _later, unquoted, ...shape }: Shape): JsonObject {
  const { anyOf, items, properties, patternProperties, description, ...rest } = shape;
  if (anyOf) return { description, anyOf: anyOf.map(asTyped) };
  if (items) return { ...shape, items: asTyped(items) };
  if (patternProperties) {
    return { description, ...rest, additionalProperties: Object.values(patternProperties).map(asTyped)[0] };
  }
  if (properties) {
    const spelt = Object.entries(properties).flatMap(([key, member]) =>
      [key, ...(member.spellings ?? [])].map((name) => [name, asTyped(member)]),
    );
    return { ...shape, properties: Object.fromEntries(spelt) };
  }
  if (unquoted) return { description, type: ["string", "number", "boolean"] };
  return shape.type === "null"
    ? shape
    : { description, default: shape.default, anyOf: [{ ...rest, default: undefined }, VARIABLE] };
}
