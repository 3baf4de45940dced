import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { readText } from "#files/read";
import { parseClawfile } from "./parse.ts";

export interface BuildFile {
  /** Absolute. It may not exist. */
  file: string;
  /** Whether it must be transpiled before Docker can build it. */
  isClawfile: boolean;
}

/** The file that builds `context`: the one named, else its `Clawfile`, else its `Dockerfile`. */
export function findBuildFile(context: string, named?: string, read = readText): BuildFile {
  const file = resolve(context, named ?? (existsSync(join(context, "Clawfile")) ? "Clawfile" : "Dockerfile"));
  const text = read(file) ?? "";
  const isClawfile = basename(file).startsWith("Clawfile") || parseClawfile(text, file).directives.length > 0;
  return { file, isClawfile };
}

/** The tag of a service that has `build:` and no `image:`. */
export function localTag(pod: string, service: string): string {
  const words = `${pod}-${service}`.toLowerCase().match(/[a-z0-9]+(?:[._][a-z0-9]+)*/g) ?? [];
  return `claw-local/${words.join("-")}:latest`;
}
