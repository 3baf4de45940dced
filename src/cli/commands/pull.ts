import { defineCommand } from "#command-line/command";
import { fileFlag, podArgument, podFileOf } from "../flags.ts";

export const pull = defineCommand({
  description: "Get the infra images, the pod's registry images, its runner bases and its personas",
  examples: ["claw pull", "claw pull --no-runners  # quicker: leaves runner bases as they are"],
  args: {
    ...podArgument,
    ...fileFlag,
    runners: {
      type: "boolean",
      default: true,
      description: "Refresh runner bases such as openclaw:latest",
      negativeDescription: "Leave runner bases as they are",
    },
  },
  async run({ args }) {
    const { existsSync } = await import("node:fs");
    const { provideRoleImages, pullRunnerBases, pullServices, runnerBases } = await import("#compose/pull");
    const { commonRoles } = await import("#compose/engine/role-images");
    const { locatePod } = await import("../pod/locate.ts");
    const { podFrom } = await import("../pod/load.ts");
    const { pullPersonas } = await import("../deploy/pull-personas.ts");
    const named = podFileOf(args);
    const { file } = locatePod(named);
    const pod = named || existsSync(file) ? podFrom(file) : undefined;

    await provideRoleImages(commonRoles());
    if (pod) {
      const services = pod.services.filter((service) => service.active);
      await pullServices(pod, services);
      if (services.some(({ runsBridge }) => runsBridge)) await provideRoleImages(["claw-mcp-stdio"]);
      if (args.runners) await pullRunnerBases(runnerBases(services));
      await pullPersonas(pod);
    }
    console.log("[claw] images are pulled");
  },
});
