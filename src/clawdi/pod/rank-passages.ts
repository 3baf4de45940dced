// BM25, with what a conversation adds to it: the words of the turns nearby, who spoke, and when.
import { passageIndex, prominence } from "../search/term-index.ts";
import { termsOf } from "../search/terms.ts";
import type { Store } from "../store/store.ts";
import { datesIn, isDateTerm } from "./dates.ts";
import { type Diary, type Passage, SAME_SITTING_MS } from "./diary.ts";

const SHORTLIST = 150;
const USUAL_TERMS = 20;
/** How much a word counts when it is in the passage this far off. */
const NEIGHBOURS = [
  { distance: -3, share: 0.2 },
  { distance: -2, share: 0.5 },
  { distance: -1, share: 0.6 },
  { distance: 1, share: 0.4 },
  { distance: 2, share: 0.4 },
  { distance: 3, share: 0.2 },
];
/** An answer seldom repeats the words of the question just before it. */
const QUESTION_SHARE = 0.85;
/** A passage that ends by asking tends to tell less. */
const ASKING_FACTOR = 0.9;
const NAMED_SPEAKER_FACTOR = 1.3;
/** As chat runners write it: `Ana: see you at six`. */
const SPEAKER = /^([\p{L} .'-]{1,40}): /u;

interface Candidate extends Passage {
  /** How strongly it has each of the question's words. */
  words: number[];
  /** How well its date fits those that the question names. */
  date: number;
  factor: number;
}

/** The passages of a diary that bear on a question, best first. */
export function rankPassages(store: Store, diary: Diary, question: string): Passage[] {
  const terms = [...termsOf(question), ...datesIn(question)];
  const { numbers, rarity } = passageIndex.shortlist(store, { ...diary, terms, limit: SHORTLIST });
  const candidates = new Map(readAround(store, diary, numbers).map((row) => [row.number, candidateOf(row, rarity)]));
  return Array.from(candidates.values(), (passage) => ({ passage, score: scoreOf(passage, candidates) }))
    .filter(({ score }) => score > 0)
    .sort((one, other) => other.score - one.score || other.passage.number - one.passage.number)
    .map(({ passage }) => passage);
}

/** Each word counts once, from wherever it is strongest. */
function scoreOf(candidate: Candidate, candidates: Map<number, Candidate>): number {
  const near = NEIGHBOURS.flatMap(({ distance, share }) => {
    const neighbour = candidates.get(candidate.number + distance);
    if (!neighbour || Math.abs(neighbour.time - candidate.time) > SAME_SITTING_MS) return [];
    return [{ neighbour, share: distance === -1 && neighbour.text.includes("?") ? QUESTION_SHARE : share }];
  });
  const strongest = (own: number, word: number): number =>
    near.reduce((best, { neighbour, share }) => Math.max(best, share * (neighbour.words[word] ?? 0)), own);
  return (sum(candidate.words.map(strongest)) + candidate.date) * candidate.factor;
}

function candidateOf(
  { terms: indexed, ...passage }: Passage & { terms: string },
  rarity: Map<string, number>,
): Candidate {
  const speaker = termsOf(SPEAKER.exec(passage.text)?.[1] ?? "");
  const terms = indexed.split(" ").slice(speaker.length);
  const words = [...rarity].filter(([term]) => !isDateTerm(term));
  const isFromNamedSpeaker = speaker.some((name) => rarity.has(name));
  return {
    ...passage,
    words: words.map(([word, weight]) => weight * prominence(word, terms, USUAL_TERMS)),
    date: sum(terms.filter(isDateTerm).map((term) => rarity.get(term) ?? 0)),
    factor: (isFromNamedSpeaker ? NAMED_SPEAKER_FACTOR : 1) * (passage.text.endsWith("?") ? ASKING_FACTOR : 1),
  };
}

function readAround(store: Store, { first, last }: Diary, numbers: number[]): (Passage & { terms: string })[] {
  const around = numbers.flatMap((number) => [number - 1, number, number + 1, number + 2]);
  return store.all(
    `SELECT number, role, time, text, terms
     FROM json_each(?) CROSS JOIN passages ON number = value CROSS JOIN passage_index i ON i.rowid = number`,
    JSON.stringify([...new Set(around)].filter((number) => number >= first && number <= last)),
  );
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
