// Made-up text whose words are as unevenly common as a language's, from a fixed seed.

const SYLLABLES = [..."bdfgklmnprstvz"].flatMap((consonant) => [..."aiou"].map((vowel) => consonant + vowel));
const VOCABULARY = 100_000;

let state = 9;

export function prose(words: number): string {
  // Zipf's law: the word of rank n has a share of about 1/n.
  return Array.from({ length: words }, () => wordOfRank(Math.floor(VOCABULARY ** random()))).join(" ");
}

/** The same, with the last letters of each longer word swapped. */
export function misspelt(words: number): string {
  return prose(words).replace(/(\w{4})(\w)(\w)\b/g, "$1$3$2");
}

function wordOfRank(rank: number): string {
  const syllable = SYLLABLES[rank % SYLLABLES.length] ?? "";
  return syllable + (rank < SYLLABLES.length ? "ko" : wordOfRank(Math.floor(rank / SYLLABLES.length)));
}

function random(): number {
  state = (state * 48_271) % 2_147_483_647;
  return state / 2_147_483_647;
}
