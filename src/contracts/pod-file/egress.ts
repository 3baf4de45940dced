import Type from "typebox";
import { PROVIDER_FEATURES } from "../egress.ts";
import { Text } from "./forms.ts";

/** Null is an empty list here, and does not opt out: commenting out a list's last host must not open an agent. */
export function EgressList(
  description: string,
): Type.TUnion<[Type.TArray<Type.TString>, Type.TNull, Type.TEnum<["open"]>]> {
  return Type.Union([Type.Array(Text()), Type.Null(), Type.Enum(["open"])], {
    expected: "a list of hosts, or `open`",
    description,
  });
}

export const ProviderFeatures = Type.Array(Type.Enum(PROVIDER_FEATURES), {
  description: "What a sealed agent may have its model provider do besides answering.",
});
