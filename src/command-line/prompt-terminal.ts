import { UserError } from "#diagnostics/user-error";

/** Where a prompt is drawn, which leaves standard output to the result. It throws if nobody could answer there. */
export function promptTerminal(purpose: string, otherWay: string): { output: NodeJS.WriteStream } {
  if (!process.stdin.isTTY || !process.stderr.isTTY)
    throw new UserError(`there is no terminal to ask ${purpose}`, otherWay);
  if (process.env.TERM === "dumb") throw new UserError(`TERM is "dumb", so this cannot ask ${purpose}`, otherWay);
  return { output: process.stderr };
}
