import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { blocking, type Placed } from "#diagnostics/diagnostic";
import { UserError } from "#diagnostics/user-error";
import { messageOf } from "#text/errors";
import type { Persona } from "../sources.ts";
import { confine, type Gathering } from "./gathering.ts";
import { pullPersona } from "./oci-persona.ts";
import { PersonaFiles } from "./persona-files.ts";

const LOCAL = /^(?:file:\/\/|(?=[./]))/;

/** A persona's files by relative path, from a folder of the pod or from a registry. */
export async function readPersona(
  { value: ref, at }: Placed<string>,
  gathering: Gathering,
): Promise<Persona | undefined> {
  const { personas, pod, pulled, report } = gathering;
  const isLocal = LOCAL.test(ref);
  const source = isLocal ? confine({ value: ref.replace(LOCAL, ""), at }, gathering) : ref;
  if (source === undefined) return undefined;
  if (personas.has(source)) return personas.get(source);

  const pull = async (): Promise<Persona> => (await pullPersona(ref, pod.variables)).byPath;
  personas.set(source, undefined);
  try {
    personas.set(source, isLocal ? readFolder(source).byPath : await (pulled?.(ref, pull) ?? pull()));
  } catch (error) {
    const message = `cannot read the persona ${ref}: ${messageOf(error)}`;
    if (error instanceof UserError) report({ code: "bad-persona", at, message, hint: error.hint });
    else
      report(
        blocking({
          code: "persona-unavailable",
          at,
          message,
          hint: "check the reference, and that you have access to it",
        }),
      );
  }
  return personas.get(source);
}

function readFolder(folder: string): PersonaFiles {
  if (!existsSync(folder) || !statSync(folder).isDirectory()) {
    throw new UserError("there is no such folder", "a persona is a folder of files");
  }
  const files = new PersonaFiles();
  const pending = [folder];
  for (const parent of pending) {
    for (const entry of readdirSync(parent, { withFileTypes: true })) {
      const path = join(parent, entry.name);
      if (entry.name === ".git") continue;
      if (entry.isDirectory()) pending.push(path);
      else if (entry.isFile()) files.add(relative(folder, path), statSync(path).size, () => readFileSync(path));
      else
        throw new UserError(
          `${relative(folder, path)} is a symlink or a special file`,
          "replace it with a copy of the file",
        );
    }
  }
  return files;
}
