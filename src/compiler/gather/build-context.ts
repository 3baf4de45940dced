import { join, posix, relative } from "node:path";
import { POD_FOLDERS } from "#contracts/paths";
import type { Placed } from "#diagnostics/diagnostic";
import type { Service } from "#pod/pod";
import { isWithin } from "#pod/source-files";
import type { Gathering } from "./gathering.ts";

/** `COPY . .` from the pod's own folder would bake the provider keys and every agent's token into an agent's image. */
export function refuseCopiedSecrets({ name, build }: Service, copied: Placed<string>[], gathering: Gathering): void {
  const { pod, files, report } = gathering;
  if (!build) return;
  const secrets = [...pod.envFiles, ...Object.values(POD_FOLDERS).map((folder) => join(pod.folder, folder))]
    .filter((path) => isWithin(build.context, path))
    .map((path) => relative(build.context, path));

  for (const { value: source, at } of copied) {
    const reached = secrets.filter((path) => covers(source, path));
    if (reached.length === 0) continue;
    const read = (file: string): string | undefined => files.read(file, at, { optional: true });
    const ignoreFile = read(`${build.file}.dockerignore`) ?? read(join(build.context, ".dockerignore")) ?? "";
    const leaked = reached.find((path) => !isIgnored(path, ignoreFile));
    if (!leaked) continue;
    const message = `this would copy ${leaked}, which holds the pod's secrets or records, into the image of "${name}"`;
    const hint = "copy only what the agent needs, or list the env files and `.claw-*` in a .dockerignore";
    report({ code: "forbidden-path", at, message, hint });
  }
}

/** Whether a pattern matches `path` or a folder above it. Both are relative to the build context. */
function covers(pattern: string, path: string): boolean {
  const clean = posix.join("/", pattern, ".").slice(1);
  return clean === "" || [clean, `${clean}/**`].some((glob) => new Bun.Glob(glob).match(path));
}

/** The last line that matches decides. */
function isIgnored(path: string, ignoreFile: string): boolean {
  const lines = ignoreFile.split("\n").map((line) => line.trim());
  const deciding = lines.findLast((line) => /^[^#.]|^\../.test(line) && covers(line.replace(/^!/, ""), path));
  return deciding !== undefined && !deciding.startsWith("!");
}
