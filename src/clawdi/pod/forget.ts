import type { Store } from "../store/store.ts";
import { markSeen, openDiary, passageIndex } from "./diary.ts";
import { echoesOf } from "./echoes.ts";
import type { Passage } from "./rank-passages.ts";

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
    for (const number of echoesOf(store, diary, told)) erase(store, number);
  });
}

function erase(store: Store, number: number): void {
  store.run("DELETE FROM passages WHERE number = ?", number);
  passageIndex.remove(store, number);
}
