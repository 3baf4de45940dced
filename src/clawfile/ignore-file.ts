// BuildKit reads one ignore file: the one named after the Dockerfile if there is one, and else the context's.
import { join } from "node:path";
import type { BuildFile } from "./build-file.ts";
import { dockerfileOf } from "./transpile.ts";

const HEADER = "# Written by `claw build` from your .dockerignore. Edit that file, not this one.\n";

type Read = (path: string) => string | undefined;

/** The operator's own ignore file for a build, of which there may be none. */
export function ownIgnoreFile({ file, isClawfile }: BuildFile, context: string, read: Read): string {
  const ofDockerfile = isClawfile ? handWritten(read(ignorePathOf(file))) : undefined;
  return ofDockerfile ?? read(`${file}.dockerignore`) ?? read(join(context, ".dockerignore")) ?? "";
}

export function ignorePathOf(clawfile: string): string {
  return `${dockerfileOf(clawfile)}.dockerignore`;
}

/**
 * What `ignorePathOf` should hold so that `secrets` stay out too; undefined if the context's own file will do.
 * One that the operator put there keeps all its lines.
 */
export function ignoreFileFor(file: string, context: string, secrets: string[], read: Read): string | undefined {
  const patterns = secrets.map((secret) => `/${secret.replace(/[*?[\\]/g, "\\$&")}\n`).join("");
  const own = ownIgnoreFile({ file, isClawfile: true }, context, read);
  const whole = !patterns || `\n${own}`.endsWith(`\n${patterns}`) ? own : `${own.trimEnd()}\n${patterns}`;
  if (handWritten(read(ignorePathOf(file))) !== undefined) return whole;
  return patterns || read(`${file}.dockerignore`) !== undefined ? HEADER + whole : undefined;
}

function handWritten(text: string | undefined): string | undefined {
  return text?.startsWith(HEADER.trimEnd()) ? undefined : text;
}
