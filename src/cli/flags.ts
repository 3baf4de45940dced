export const fileFlag = {
  file: { type: "string", alias: "f", valueHint: "pod", description: "The pod file (default: ./claw-pod.yml)" },
} as const;

export const jsonFlag = {
  json: { type: "boolean", description: "Print JSON" },
} as const;
