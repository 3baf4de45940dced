import { textOf } from "#json/values";
import type { StreamRelay } from "../dialects/dialect.ts";
import type { Turn } from "../turn/turn.ts";
import type { Reply } from "./attempt.ts";

/** Streams a reply that came whole. A client that asked for events would read plain JSON as an empty answer. */
export async function playAsStream(turn: Turn, relay: StreamRelay, { json, headers }: Reply): Promise<void> {
  const { client, dialect } = turn;
  await turn.beforeStream?.(headers);
  client.prepareStream(headers, relay);
  relay.startRound();
  turn.assembler = dialect.assembler();
  for (const data of dialect.eventsOf(json)) {
    turn.assembler.add(data);
    client.write(relay.pass({ name: textOf(data.type), text: JSON.stringify(data), data }));
  }
}
