import { join } from "node:path";
import { linesBefore, type StampedLine } from "#history/segments";
import type { Page } from "../replies.ts";
import { chosenAgents, READING_MS, timeIn } from "./query.ts";

const PAGE_ITEMS = 40;

export interface Listing<Item> {
  historyRoot: string;
  /** The log that each agent has. */
  file: string;
  agents: string[];
  /** Undefined leaves the line out. */
  itemOf(line: StampedLine, agent: string): Item | undefined;
}

/** The page before `?before=`, of one agent or of all. Its cost does not depend on how long the logs are. */
export function pageOf<Item>(listing: Listing<Item>, query: URLSearchParams): Page<Item> {
  const items: Item[] = [];
  let deadline: number | undefined;
  let last: StampedLine | undefined;
  for (const { line, agent } of newestFirst(listing, query)) {
    deadline ??= performance.now() + READING_MS;
    const isFull = items.length >= PAGE_ITEMS || performance.now() > deadline;
    // The next page begins before `last`, so it would miss a line of the same moment.
    if (isFull && last && line.time < last.time) return { items, next: last.ts };
    const item = listing.itemOf(line, agent);
    if (item) items.push(item);
    last = line;
  }
  return { items };
}

function* newestFirst(
  { historyRoot, file, agents }: Listing<unknown>,
  query: URLSearchParams,
): Generator<{ line: StampedLine; agent: string }> {
  const before = timeIn(query, "before");
  using opened = new DisposableStack();
  // Each log's next line, oldest first.
  const heads: { line: StampedLine; agent: string; rest: Generator<StampedLine> }[] = [];
  const advance = (agent: string, rest: Generator<StampedLine>): void => {
    const { done, value: line } = rest.next();
    if (!done) heads.splice(heads.findLastIndex((head) => head.line.time < line.time) + 1, 0, { line, agent, rest });
  };
  for (const agent of chosenAgents(agents, query)) {
    advance(agent, opened.use(linesBefore(join(historyRoot, agent, file), before)));
  }
  for (let newest = heads.pop(); newest; newest = heads.pop()) {
    yield newest;
    advance(newest.agent, newest.rest);
  }
}
