import { termsOf } from "../search/terms.ts";
import type { Store } from "../store/store.ts";
import { type Diary, markSeen, openDiary, passageIndex } from "./diary.ts";
import type { Passage } from "./rank-passages.ts";

/** An answer with this share of a forgotten passage's words is taken to repeat it. */
const REPEATED_SHARE = 2 / 3;
/** A word that is in more answers than this says nothing of where it came from. */
const COMMON_ANSWERS = 1000;

/** Where a word still occurs in a diary. */
interface Uses {
  /** Oldest first. */
  answers: number[];
  byUser: boolean;
}

/**
 * Erases the entries, and the later answers in which the agent repeated what it was told in them: it would otherwise
 * go on recalling that from its own mouth. The entries' ids are kept, so that a late retain cannot bring them back.
 */
export function forget(store: Store, agent: string, entryIds: string[]): void {
  store.erase(() => {
    const diary = openDiary(store, agent);
    for (const id of entryIds) markSeen(store, diary, id);
    const passages = store.all<Passage>(
      `SELECT number, role, time, text FROM passages INDEXED BY passages_by_entry
       WHERE entry IN (SELECT value FROM json_each(?)) AND number BETWEEN ? AND ?`,
      JSON.stringify(entryIds),
      diary.first,
      diary.last,
    );
    for (const { number } of passages) erase(store, number);
    const told = passages.filter(({ role }) => role === "user");
    const terms = new Set(told.flatMap(({ text }) => termsOf(text)));
    const uses = new Map(terms.values().map((term) => [term, usesOf(store, diary, term)]));
    for (const number of new Set(told.flatMap((passage) => echoesOf(passage, uses)))) erase(store, number);
  });
}

/** Later answers that have most of its words, or a word that the agent can have got from nowhere else. */
function echoesOf(told: Passage, uses: Map<string, Uses>): number[] {
  const words = [...new Set(termsOf(told.text))].flatMap((term) => uses.get(term) ?? []);
  const isLearntHere = ({ answers: [first = 0], byUser }: Uses): boolean => !byUser && first > told.number;
  const telling = words.filter(({ answers }) => answers.length <= COMMON_ANSWERS);
  const counts = new Map<number, number>();
  for (const number of telling.flatMap(({ answers }) => answers)) counts.set(number, (counts.get(number) ?? 0) + 1);
  const enough = Math.max(2, telling.length * REPEATED_SHARE);
  const repeating = counts.keys().filter((number) => number > told.number && (counts.get(number) ?? 0) >= enough);
  return [...repeating, ...words.filter(isLearntHere).flatMap(({ answers }) => answers)];
}

function usesOf(store: Store, { first, last }: Diary, term: string): Uses {
  const row = store.one<{ answers: string; byUser: number }>(
    `SELECT json_group_array(number) FILTER (WHERE role = 'assistant') AS answers, max(role = 'user') AS byUser
     FROM passage_index (?) i CROSS JOIN passages ON number = i.rowid
     WHERE i.rowid BETWEEN CAST(? AS INTEGER) AND CAST(? AS INTEGER)`,
    `"${term}"`,
    first,
    last,
  );
  return { answers: JSON.parse(row?.answers ?? "[]"), byUser: Boolean(row?.byUser) };
}

function erase(store: Store, number: number): void {
  store.run("DELETE FROM passages WHERE number = ?", number);
  passageIndex.remove(store, number);
}
