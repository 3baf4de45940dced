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
}

/** The command line of a server that is set up by its environment alone. */
export async function runRole(role: Role, [flag]: string[]): Promise<void> {
  try {
    switch (flag?.replace(/^--?/, "")) {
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

function usageOf({ name, summary }: Role): string {
  return `${name} ${VERSION}: ${summary}. It is set up by environment variables.

  ${name}                serve
  ${name} -healthcheck   exit 0 if the running server is well
  ${name} -version`;
}
