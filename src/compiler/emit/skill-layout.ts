import type { Driver } from "#drivers/driver";
import type { Skill } from "../facts.ts";

export interface PlacedSkill {
  /** In the container. */
  path: string;
  /** The file, or its folder: the skill folder is writable, so an agent could rename a folder that is not mounted. */
  mounted: string;
  text: string;
}

/** Puts a skill where its runner looks for it, in the form that the runner loads. */
export function placeSkill({ file, text, description }: Skill, { paths, skillLayout }: Driver): PlacedSkill {
  if (skillLayout !== "folder") return { path: `${paths.skills}/${file}`, mounted: `${paths.skills}/${file}`, text };
  const name = file.replace(/(?<=[^.])\.md$/i, "");
  const folder = `${paths.skills}/${name}`;
  return { path: `${folder}/SKILL.md`, mounted: folder, text: withFrontMatter(text, name, description) };
}

/** A runner passes over a skill whose front matter lacks a name or a description. */
function withFrontMatter(text: string, name: string, description?: string): string {
  const [, written = "", body = text] = /^---\n(.*?\n)---(?:\n|$)(.*)$/s.exec(text) ?? [];
  const firstLine = /^[#\s]*(\S.{0,199})/u.exec(body)?.[1];
  const missing = Object.entries({ name, description: description ?? firstLine ?? name })
    .filter(([key]) => !new RegExp(`^${key}:`, "m").test(written))
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  return `---\n${missing.join("")}${written}---\n${body}`;
}
