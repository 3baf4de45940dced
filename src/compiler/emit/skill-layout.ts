import type { Driver } from "#drivers/driver";
import type { Skill } from "../facts.ts";
import { json } from "./part.ts";

export interface LaidOutSkill {
  /** In the container. */
  path: string;
  /** The file, or its folder: the skill folder is writable, so an agent could rename a folder that is not mounted. */
  mounted: string;
  /** The skill, and whatever must lie beside it, by path. */
  files: Record<string, string>;
}

const FRONT_MATTER = /^---\n(.*?\n)---(?:\n|$)(.*)$/s;

/** Puts a skill where its runner looks for it, in the form that the runner loads. */
export function layOutSkill(skill: Skill, { paths, skillLayout = "file" }: Driver): LaidOutSkill {
  if (skillLayout === "file") {
    const path = `${paths.skills}/${skill.file}`;
    return { path, mounted: path, files: { [path]: skill.text } };
  }
  const stem = skill.file.replace(/(?<=[^.])\.md$/i, "");
  const folder = `${paths.skills}/${stem}`;
  const path = `${folder}/SKILL.md`;
  const about = { name: plainName(stem), description: descriptionOf(skill) ?? stem };
  const manifest = skillLayout === "folder-with-manifest" && { [`${folder}/skill.json`]: json(about) };
  return { path, mounted: folder, files: { [path]: withFrontMatter(skill.text, about), ...manifest } };
}

/** PicoClaw passes over a skill whose name has anything but letters, digits and single hyphens. */
function plainName(stem: string): string {
  return stem.match(/[a-z\d]+/gi)?.join("-") ?? "skill";
}

function descriptionOf({ text, description }: Skill): string | undefined {
  const [, written = "", body = text] = FRONT_MATTER.exec(text) ?? [];
  return (
    /^description: *["']?(\w.*?)["']?$/m.exec(written)?.[1] ?? description ?? /^[#\s]*(\S.{0,199})/u.exec(body)?.[1]
  );
}

/** A runner passes over a skill whose front matter lacks a name or a description. */
function withFrontMatter(text: string, about: Record<string, string>): string {
  const [, written = "", body = text] = FRONT_MATTER.exec(text) ?? [];
  const missing = Object.entries(about)
    .filter(([key]) => !new RegExp(`^${key}:`, "m").test(written))
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  return `---\n${missing.join("")}${written}---\n${body}`;
}
