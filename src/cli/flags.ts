import { UserError } from "#diagnostics/user-error";

export const fileFlag = {
  file: { type: "string", alias: "f", valueHint: "pod", description: "The pod file (default: ./claw-pod.yml)" },
} as const;

/** For commands that also take the pod file as their argument. */
export const podArgument = {
  pod: { type: "positional", required: false, description: "The pod file, in place of -f" },
} as const;

export function podFileOf({ file, pod }: { file?: string; pod?: string }): string | undefined {
  if (file && pod) throw new UserError("the pod file is given twice", "name it after -f or as the argument, not both");
  return file ?? pod;
}

/** What both `claw init` and `claw agent add` ask about. */
export const newAgentFlags = {
  agent: { type: "string", valueHint: "name", description: "The agent's name" },
  type: { type: "string", valueHint: "runner", description: "Its runner, or `generic` (default: openclaw)" },
  model: { type: "string", valueHint: "provider/model", description: "Its model" },
  platform: { type: "string", valueHint: "discord|slack|telegram|none", description: "Its chat (default: discord)" },
  volume: { type: "string", valueHint: "name[:mode]", description: "A volume to share; may be repeated" },
  yes: { type: "boolean", alias: "y", description: "Ask nothing, and take the defaults" },
} as const;
