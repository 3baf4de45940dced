import { defineCommand } from "citty";
import { fileFlag } from "../flags.ts";

export const dashboard = defineCommand({
  meta: { name: "dashboard", description: "Open the pod's dashboard in a browser, signed in" },
  args: {
    ...fileFlag,
    principal: { type: "string", default: "claw-dashboard", description: "Sign in with this one's verbs and scope" },
    print: { type: "boolean", description: "Only print the link" },
  },
  async run({ args }) {
    const { dashboardLink, openInBrowser } = await import("../dashboard.ts");
    const link = await dashboardLink(args.file, args.principal);
    console.log(link);
    if (args.print) return;
    const { generatedPod } = await import("../pod-location.ts");
    if (!openInBrowser(link, generatedPod(args.file).folder))
      console.error("[claw] open this link in a browser; it signs in once");
  },
});
