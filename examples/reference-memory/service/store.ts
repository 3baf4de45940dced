import { Database } from "bun:sqlite";

export interface Memory {
  /** The history entry that it came from. */
  id: string;
  ts: string;
  text: string;
}

const MOST_MEMORIES = 8;
const MOST_WORDS = 64;
/** Shorter words are in nearly every sentence. */
const WORD = /[\p{L}\p{N}]{4,}/gu;

const SCHEMA = `
  -- Both of these overwrite what is deleted, which would otherwise stay readable in the file.
  PRAGMA secure_delete = ON;
  CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5(text, tokenize = 'porter unicode61');
  INSERT INTO texts (texts, rank) VALUES ('secure-delete', 1);

  -- An entry stays here once its text is forgotten, so that it is not learnt a second time.
  CREATE TABLE IF NOT EXISTS entries (
    row INTEGER PRIMARY KEY, agent TEXT NOT NULL, id TEXT NOT NULL, ts TEXT, UNIQUE (agent, id)
  );
  PRAGMA user_version = 1;
`;

/** Each agent's memories, searchable by their words. No agent is shown another's. */
export class Store {
  readonly #database: Database;

  constructor(file: string) {
    this.#database = new Database(file, { strict: true });
    this.#database.run(SCHEMA);
  }

  /** False for an entry that is already kept, or that was forgotten. */
  add(agent: string, { id, ts, text }: Memory): boolean {
    return this.#atomically(() => {
      const { changes, lastInsertRowid } = this.#register(agent, id, ts);
      if (changes > 0) this.#database.run("INSERT INTO texts (rowid, text) VALUES (?, ?)", [lastInsertRowid, text]);
      return changes > 0;
    });
  }

  /** The best matches first. */
  search(agent: string, query: string): Memory[] {
    const words = [...new Set(query.toLowerCase().match(WORD))].slice(0, MOST_WORDS);
    if (words.length === 0) return [];
    const matches = this.#database.query<Memory, [string, string, number]>(`
      SELECT id, ts, text FROM texts JOIN entries ON entries.row = texts.rowid
      WHERE texts MATCH ? AND agent = ? ORDER BY rank LIMIT ?
    `);
    return matches.all(words.map((word) => `"${word}"`).join(" OR "), agent, MOST_MEMORIES);
  }

  /** Returns how many of the entries it had a memory of. */
  forget(agent: string, ids: string[]): number {
    const erase = this.#database.query(
      "DELETE FROM texts WHERE rowid = (SELECT row FROM entries WHERE agent = ? AND id = ?)",
    );
    return this.#atomically(() => {
      // An entry's retain may still be on its way.
      for (const id of ids) this.#register(agent, id, null);
      return ids.filter((id) => erase.run(agent, id).changes > 0).length;
    });
  }

  #register(agent: string, id: string, ts: string | null): ReturnType<Database["run"]> {
    return this.#database.run("INSERT OR IGNORE INTO entries (agent, id, ts) VALUES (?, ?, ?)", [agent, id, ts]);
  }

  #atomically<Result>(work: () => Result): Result {
    return this.#database.transaction(work)();
  }
}
