import { type CommandDef, runCommand, runMain } from "citty";
import { UserError } from "#diagnostics/user-error";

/** Runs a command tree. Failures that the operator can fix are shown as a message and a hint, with no stack. */
export async function runCli(root: CommandDef, rawArgs: string[]): Promise<void> {
  // Words after `--` belong to another program, its `--help` included.
  const own = rawArgs.includes("--") ? rawArgs.slice(0, rawArgs.indexOf("--")) : rawArgs;
  const asksAboutUs = own.length === 0 || own[0] === "--version" || own.some((arg) => arg === "--help" || arg === "-h");
  if (asksAboutUs) return runMain(root, { rawArgs: own.length > 0 ? own : ["--help"] });
  try {
    await runCommand(root, { rawArgs });
  } catch (error) {
    const isUsage = error instanceof Error && error.name === "CLIError";
    if (!isUsage && !(error instanceof UserError)) throw error;
    const hint = error instanceof UserError ? error.hint : "add --help to see the usage";
    console.error(`error: ${Bun.stripANSI(error.message)}\n  hint: ${hint}`);
    process.exitCode = 1;
  }
}
