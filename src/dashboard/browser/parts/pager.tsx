import type { JSX } from "preact";
import { hereWith, type Query } from "../data/address.ts";
import type { Listing } from "../data/listing.ts";
import { moment } from "../format.ts";

export function Pager({ listing, query }: { listing: Listing<unknown>; query: Query }): JSX.Element | null {
  const next = listing.data?.next;
  if (!next && !query.before) return null;
  return (
    <footer class="pager">
      {query.before && <a href={hereWith({ before: undefined })}>← Newest</a>}
      {next && listing.isSearching && <small role="status">Searched back to {moment(next)}…</small>}
      {next && !listing.isSearching && (
        <a class="older" href={hereWith({ before: next })}>
          Older →
        </a>
      )}
    </footer>
  );
}
