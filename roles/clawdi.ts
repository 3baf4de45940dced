import { clawdi } from "#clawdi/cli/clawdi";
import { probe } from "#clawdi/http/address";
import { runCli } from "#command-line/run-cli";

const args = process.argv.slice(2);
if (args[0] === "-healthcheck") process.exit((await probe(process.env)) ? 0 : 1);
await runCli(clawdi, args);
