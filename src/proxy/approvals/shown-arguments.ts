import type { JsonObject } from "#json/values";

/** Characters that draw nothing, pass for a space, or steer the text around them. */
const UNSEEN = /(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
/** Past any language's needs, accents pile up over the lines above. */
const PILED_MARKS = /(?<=\p{M}{4})\p{M}/gu;

/**
 * Arguments as a person is shown them: JSON that parses to exactly `args`.
 * Each value has its own line, so right-to-left writing in one cannot move another.
 */
export function shownArguments(args: JsonObject): string {
  return JSON.stringify(args, null, 2).replace(UNSEEN, escaped).replace(PILED_MARKS, escaped);
}

function escaped(character: string): string {
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
