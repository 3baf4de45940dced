import { UserError } from "#diagnostics/user-error";

export const fileFlag = {
  file: { type: "string", alias: "f", valueHint: "pod", description: "The pod file (default: ./claw-pod.yml)" },
} as const;

export const jsonFlag = {
  json: { type: "boolean", description: "Print JSON" },
} as const;

/** For commands that also take the pod file as their argument. */
export const podArgument = {
  pod: { type: "positional", required: false, description: "The pod file, in place of -f" },
} as const;

export function podFileOf({ file, pod }: { file?: string; pod?: string }): string | undefined {
  if (file && pod) throw new UserError("the pod file is given twice", "name it after -f or as the argument, not both");
  return file ?? pod;
}
