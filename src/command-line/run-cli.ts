import { VERSION } from "#contracts/version";
import { UserError } from "#diagnostics/user-error";
import { isDiskFull } from "#files/disk";
import { codeOf, messageOf } from "#text/errors";
import type { Located } from "./command.ts";
import { COMPLETE } from "./completion/scripts.ts";
import { asksForHelp, findCommand } from "./find-command.ts";
import { helpText } from "./help.ts";
import { STDERR, STDOUT } from "./standard-streams.ts";
import { UsageError } from "./usage-error.ts";

const FAILED = 1;
const MISUSED = 2;

/** Runs a command tree. Failures that the operator can fix are shown as a message and a hint, with no stack. */
export async function runCli(root: Located, words: string[]): Promise<void> {
  try {
    await dispatch(root, words);
  } catch (error) {
    const hint = wayOutOf(error);
    if (!hint) throw error;
    // `console.error` would paint it red, even under TERM=dumb.
    process.stderr.write(`error: ${Bun.stripANSI(messageOf(error))}\n  hint: ${hint}\n`);
    process.exitCode = error instanceof UsageError ? MISUSED : FAILED;
  }
}

async function dispatch(root: Located, words: string[]): Promise<unknown> {
  if (words[0] === "--version" || words[0] === "version") return console.log(VERSION);
  if (words[0] === COMPLETE) {
    const { candidates } = await import("./completion/candidates.ts");
    for (const row of await candidates(root, words.slice(1))) console.log(row.join("\t"));
    return;
  }
  const line = findCommand(root, words);
  if (words.length === 0 || asksForHelp(line)) return console.log(helpText(line, STDOUT));
  // Loading the parser would take as long as all the rest of --help.
  const { invocationOf } = await import("./invocation.ts");
  const invocation = invocationOf(line);
  if (line.command.run) return line.command.run(invocation);
  process.stderr.write(`${helpText(line, STDERR)}\n`);
  process.exitCode = MISUSED;
}

/** Undefined for a failure that is ours, and so deserves its stack. */
function wayOutOf(error: unknown): string | undefined {
  if (error instanceof UserError) return error.hint;
  if (isDiskFull(error)) return "free some room on that disk, then run the command again";

  const isDiskTrouble = /^(EACCES|EPERM|EROFS|SQLITE_CANTOPEN|SQLITE_READONLY)$/.test(codeOf(error));
  return isDiskTrouble ? "check that this user may read and write there" : undefined;
}
