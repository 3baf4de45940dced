import { defineCommand } from "#command-line/command";
import { PROXY_ALIAS, PROXY_SERVICE } from "#contracts/network";
import { fileFlag, namesOf } from "../flags.ts";

export const logs = defineCommand({
  description: "Print the output of the pod's containers",
  examples: ["claw logs analyst --follow --tail 50"],
  args: {
    service: {
      type: "positional",
      required: false,
      valueHint: "name...",
      description: "Only these services",
      ...namesOf("services"),
    },
    ...fileFlag,
    follow: { type: "boolean", description: "Keep printing as more arrives" },
    tail: { type: "string", valueHint: "lines", description: "Start this many lines from the end" },
  },
  async run({ args }) {
    const { currentPod } = await import("../pod/locate.ts");
    const { Compose } = await import("#compose/engine/compose-command");
    const { podContainers } = await import("#compose/engine/containers");
    const { folder, project } = currentPod(args.file);
    const containers = await podContainers(folder, project);
    // The name of a service with a `count` stands for all of its replicas.
    const services = args._.flatMap((name) => {
      if (name === PROXY_ALIAS && !containers.some(({ service }) => service === name)) return PROXY_SERVICE;
      const replicas = containers.filter(({ labels }) => labels["claw.service"] === name);
      return replicas.length > 0 ? replicas.map(({ service }) => service) : name;
    });
    const flags = [...(args.follow ? ["--follow"] : []), ...(args.tail ? [`--tail=${args.tail}`] : [])];
    process.exitCode = await new Compose(folder).passThrough([
      "--project-name",
      project,
      "logs",
      ...flags,
      ...services,
    ]);
  },
});
