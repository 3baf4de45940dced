import type { JSX } from "preact";
import type { TurnSummary } from "../../replies.ts";
import { go, hereWith, type Query, withQuery } from "../data/address.ts";
import { useListing } from "../data/listing.ts";
import { AgentFilter } from "../parts/filters.tsx";
import { Heading } from "../parts/layout.tsx";
import { When } from "../parts/marks.tsx";
import { Pager } from "../parts/pager.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { costOf, Turn, TurnTags } from "./turn.tsx";
import type { ViewProps } from "./view-props.ts";

export function TurnsView({ me, path: [agent, ts], query }: ViewProps): JSX.Element {
  const listing = useListing<TurnSummary>("/api/turns", { agent: query.agent, q: query.q, before: query.before });
  const chosen = agent && ts ? { agent, ts: ts.replaceAll("%3A", ":") } : undefined;
  const shown = chosen ?? listing.data?.items[0];
  const search = (q: string): void => go(hereWith({ q, before: undefined }), "replaceState");
  return (
    <>
      <Heading
        title="Turns"
        note={chosen ? "What was said, and what it cost." : "What was said, and what it cost. Following the newest."}
      >
        <input
          type="search"
          aria-label="Search turns"
          placeholder="Search messages and tools"
          value={query.q ?? ""}
          onInput={(event) => search(event.currentTarget.value)}
        />
        <AgentFilter agents={me.agents} chosen={query.agent} />
      </Heading>
      <Loaded from={listing}>
        {(page) =>
          !shown && !listing.isSearching ? (
            <NoTurns query={query} />
          ) : (
            <div class={chosen ? "split chosen" : "split"}>
              <section class="card turn-list" aria-label="Turns">
                {page.items.map((turn) => (
                  <TurnRow
                    key={turn.agent + turn.ts}
                    turn={turn}
                    query={query}
                    isShown={turn.ts === shown?.ts && turn.agent === shown.agent}
                  />
                ))}
                <Pager listing={listing} query={query} />
              </section>
              <div class="turn">
                <a class="back" href={withQuery("/turns", query)}>
                  ← All turns
                </a>
                {shown && <Turn agent={shown.agent} ts={shown.ts} />}
              </div>
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function TurnRow({ turn, query, isShown }: { turn: TurnSummary; query: Query; isShown: boolean }): JSX.Element {
  return (
    <a href={withQuery(`/turns/${turn.agent}/${turn.ts}`, query)} aria-current={isShown}>
      <header>
        <b>{turn.agent}</b>
        <small>
          <When time={turn.ts} />
        </small>
        <small class="end">{costOf(turn.usage)}</small>
      </header>
      <p class="gist">{turn.asked}</p>
      <p class="gist muted">{turn.answered}</p>
      <TurnTags turn={turn} />
    </a>
  );
}

function NoTurns({ query }: { query: Query }): JSX.Element {
  if (query.q)
    return (
      <Empty title="No turn matches">
        Search looks in new messages, answers, tool calls, models and interventions.
      </Empty>
    );
  return <Empty title="No turns yet">Each call to a model appears here as soon as it ends.</Empty>;
}
