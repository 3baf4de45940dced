import { defineCommand } from "citty";
import { printRows } from "#command-line/output";
import { fileFlag, jsonFlag } from "../flags.ts";

export const ps = defineCommand({
  meta: { name: "ps", description: "List the pod's containers" },
  args: { ...fileFlag, ...jsonFlag },
  async run({ args }) {
    const { currentPod } = await import("../pod-location.ts");
    const { podContainers } = await import("#compose/engine/containers");
    const { folder, project } = currentPod(args.file);
    const rows = (await podContainers(folder, project)).map(({ id, service, labels, state, health, image, ports }) => ({
      service,
      type: labels["claw.type"] ?? labels["claw.role"] ?? "service",
      state,
      health: state === "running" ? health?.status : undefined,
      image,
      ports,
      id,
    }));
    printRows(rows, ["service", "type", "state", "health", "image", "ports"], args.json);
  },
});
