import { claw } from "#cli/claw";
import { runCli } from "#cli/run-cli";

await runCli(claw, process.argv.slice(2));
