import { basename, dirname, extname } from "node:path";
import { INCLUDE_MODES } from "#clawfile/directives";
import type { Labelled } from "#clawfile/labels";
import type { Placed } from "#diagnostics/diagnostic";
import type { Service } from "#pod/pod";
import type { Documents, Include, KnownImage, Skill } from "../facts.ts";
import { confine, type Gathering } from "./gathering.ts";
import { readPersona } from "./persona.ts";

/** The operator's own words to an agent: its contract, includes, skills and persona. */
export async function readDocuments(service: Service, image: KnownImage, gathering: Gathering): Promise<Documents> {
  const { block } = service;
  const fromImage = ({ label, value }: Labelled): Placed<string> => ({ value, at: image.locate(label) });
  const choose = (key: "agent" | "persona", labelled?: Labelled): Placed<string> | undefined =>
    block[key] ? { value: block[key], at: service.locate(key) } : labelled && fromImage(labelled);

  const contract = choose("agent", image.contract);
  const persona = choose("persona", image.persona);
  const podSkills = byName(
    (block.skills ?? []).map((value, index) => ({ value, at: service.locate("skills", index) })),
    gathering,
  );
  const imageSkills = byName(image.skills.map(fromImage), gathering);
  return {
    contract: contract && { value: read(contract, gathering) ?? "", at: contract.at },
    includes: readIncludes(service, image, gathering),
    skills: [...new Map([...imageSkills, ...podSkills])].flatMap(([file, path]) => readSkill(file, path, gathering)),
    persona: persona && (await readPersona(persona, gathering)),
  };
}

function read(written: Placed<string>, gathering: Gathering): string | undefined {
  const path = confine(written, gathering);
  return path && gathering.files.read(path, written.at);
}

function readSkill(file: string, path: Placed<string>, gathering: Gathering): Placed<Skill>[] {
  const text = read(path, gathering);
  return text === undefined ? [] : [{ value: { file, text }, at: path.at }];
}

/** One layer of skills, by the name that each will have in the skill folder. */
function byName(paths: Placed<string>[], { report }: Gathering): Map<string, Placed<string>> {
  const named = new Map<string, Placed<string>>();
  for (const path of paths) {
    const folder = basename(dirname(path.value));
    const file = basename(path.value) === "SKILL.md" && !folder.startsWith(".") ? `${folder}.md` : basename(path.value);
    const other = named.get(file);
    if (other && other.value !== path.value) {
      const message = `"${path.value}" and "${other.value}" would both be the skill ${file}`;
      report({ code: "duplicate-skill", at: path.at, message, hint: "rename one of the files" });
    } else named.set(file, path);
  }
  return named;
}

function readIncludes(service: Service, image: KnownImage, gathering: Gathering): Include[] {
  const fromImage = image.includes.map(({ label, value }) => {
    const [written, file = ""] = value.split(" ");
    const mode = INCLUDE_MODES.find((known) => known === written) ?? "enforce";
    return { id: basename(file, extname(file)), file, mode, at: image.locate(label) };
  });
  const fromPod = (service.block.include ?? []).map((include, index) => ({
    ...include,
    at: service.locate("include", index),
  }));
  return [...fromImage, ...fromPod].map(({ file, ...include }) => ({
    ...include,
    extension: extname(file) || ".md",
    text: read({ value: file, at: include.at }, gathering) ?? "",
  }));
}
