import { stem } from "porter2";

/** Scripts that put no spaces between words, or join particles to them. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー`;
const UNSPACED_RUN = new RegExp(`([${UNSPACED}]+)`, "u");
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const HAN = /\p{sc=Han}/u;
const INFLECTED = /^[\p{sc=Cyrillic}\p{sc=Greek}]/u;
const NOT_ASCII = /\P{ASCII}/u;
const LONGEST_TERM = 64;

const STOP_WORDS = new Set(
  `a about after again all also am an and any are as at be because been before being both but by can could d did didn
  do does doesn doing don during each for from had has have having he her here hers him his how i if in into is isn it
  its just ll m me more most my no nor not of off on once only or other our out over re s she should so some such t
  than that the their them then there these they this those through to too until up us ve very was we were what when
  where which while who whom why will with would you your`.split(/\s+/),
);

/** What a text is indexed and searched by, in any language and with no dictionary. */
export function termsOf(text: string): string[] {
  if (!NOT_ASCII.test(text)) return stemsOf(text.toLowerCase().match(/[a-z0-9]+/g) ?? []);
  const runs = withoutAccents(text).toLowerCase().split(UNSPACED_RUN);
  return runs.flatMap((run, index) => (index % 2 === 1 ? pairsOf([...run]) : stemsOf(run.match(WORD) ?? [])));
}

function withoutAccents(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC");
}

function stemsOf(words: string[]): string[] {
  return words
    .filter((word) => word.length <= LONGEST_TERM && !STOP_WORDS.has(word))
    .map((word) => (word > "\u0370" && INFLECTED.test(word) ? withoutEnding(word) : stem(word)));
}

/** Crude, but it lets most forms of a Russian or Greek word meet. */
function withoutEnding(word: string): string {
  return word.slice(0, 6).replace(/(?<=.{3})[аеиоуыэюяьαεηιουως]+$/, "");
}

/** Each two neighbouring characters, and each Chinese one alone, since it can be a whole word. */
function pairsOf(characters: string[]): string[] {
  if (characters.length === 1) return characters;
  const pairs = characters.slice(1).map((second, index) => characters[index] + second);
  return [...pairs, ...characters.filter((character) => HAN.test(character))];
}
