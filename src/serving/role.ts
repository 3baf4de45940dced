import { VERSION } from "#contracts/version";
import { messageOf } from "#text/errors";
import { stopOnSignal } from "./listen.ts";

export interface Running {
  url: string;
  stop(): Promise<void>;
}

export interface Role {
  name: string;
  summary: string;
  start(): Running | Promise<Running>;
  isHealthy(): Promise<boolean>;
  /** What else it can be asked to do, by the flag that asks. */
  jobs?: Record<string, Job>;
}

export interface Job {
  /** What help calls the word after the flag, if it takes one. */
  argument?: string;
  summary: string;
  run(argument: string): Promise<void>;
}

/** The command line of a server that is set up by its environment alone. */
export async function runRole(role: Role, [flag, argument = ""]: string[]): Promise<void> {
  const name = flag?.replace(/^--?/, "");
  const job = new Map(Object.entries(role.jobs ?? {})).get(name ?? "");
  try {
    if (job) return await job.run(argument);
    switch (name) {
      case undefined:
        return await serve(role);
      case "healthcheck":
        return process.exit((await role.isHealthy()) ? 0 : 1);
      case "version":
        return console.log(VERSION);
      case "help":
      case "h":
        return console.log(usageOf(role));
      default:
        throw new Error(`unknown argument "${flag}"\n\n${usageOf(role)}`);
    }
  } catch (error) {
    console.error(`${role.name}: ${messageOf(error)}`);
    process.exit(1);
  }
}

async function serve(role: Role): Promise<void> {
  const { url, stop } = await role.start();
  stopOnSignal(stop);
  console.error(`${role.name} ${VERSION} listening on ${url}`);
}

function usageOf({ name, summary, jobs = {} }: Role): string {
  const rows: [words: string, meaning: string][] = [
    ["", "serve"],
    ["-healthcheck", "exit 0 if the running server is well"],
    ...Object.entries(jobs).map(([flag, job]): [string, string] => [`-${flag} ${job.argument ?? ""}`, job.summary]),
    ["-version", ""],
  ];
  const width = Math.max(...rows.map(([words]) => words.length));
  const lines = rows.map(([words, meaning]) => `  ${name} ${words.padEnd(width)}   ${meaning}`.trimEnd());
  return [`${name} ${VERSION}: ${summary}. It is set up by environment variables.`, "", ...lines].join("\n");
}
