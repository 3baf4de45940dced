import { jsonFlag } from "#command-line/arguments";
import { defineCommand } from "#command-line/command";

const CHECKS = [
  {
    check: "docker",
    args: ["version", "--format", "engine {{.Server.Version}}, client {{.Client.Version}}"],
    remedy: "install Docker, start its engine, and see that your user may use it",
  },
  { check: "buildx", args: ["buildx", "version"], remedy: "install the buildx plugin" },
  { check: "compose", args: ["compose", "version"], remedy: "install the Compose plugin, version 2.24 or later" },
];

export const doctor = defineCommand({
  description: "Check that Docker, buildx and Compose work",
  examples: ["claw doctor"],
  args: jsonFlag,
  async run({ args }) {
    const { printRows } = await import("#command-line/output");
    const { hasDocker, tryDocker } = await import("#compose/engine/docker");
    const rows = await Promise.all(
      CHECKS.map(async ({ check, args: words, remedy }) => {
        const outcome = hasDocker() ? await tryDocker(words) : undefined;
        if (outcome?.ok) return { check, status: "OK", detail: outcome.stdout.trim() };
        const cause = outcome?.stderr.split("\n")[0] ?? "no `docker` on PATH";
        return { check, status: "FAIL", detail: `${remedy} (${cause})` };
      }),
    );
    printRows(rows, ["check", "status", "detail"], args.json);
    if (rows.some(({ status }) => status === "FAIL")) process.exitCode = 1;
  },
});
