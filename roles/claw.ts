import { claw } from "#cli/claw";
import { runCli } from "#command-line/run-cli";

await runCli(claw, process.argv.slice(2));
