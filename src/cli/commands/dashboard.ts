import { defineCommand } from "#command-line/command";
import { fileFlag } from "../flags.ts";

export const dashboard = defineCommand({
  description: "Open the pod's dashboard in a browser, signed in",
  examples: ["claw dashboard", "claw dashboard --print  # over SSH, with the port forwarded"],
  args: {
    ...fileFlag,
    principal: { type: "string", default: "claw-dashboard", description: "Sign in with this one's verbs and scope" },
    print: { type: "boolean", description: "Only print the link" },
  },
  async run({ args }) {
    const { dashboardLink, openInBrowser } = await import("../fleet/dashboard.ts");
    const link = await dashboardLink(args.file, args.principal);
    console.log(link);
    if (args.print) return;
    const { log } = await import("#command-line/log");
    const { generatedPod } = await import("../pod/locate.ts");
    if (!openInBrowser(link, generatedPod(args.file).folder))
      log.info("[claw] open this link in a browser; it signs in once");
  },
});
