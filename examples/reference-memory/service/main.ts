// The three calls of a memory service. docs/memory.md describes them.
import { type Entry, ownWords, toldIn } from "./entry.ts";
import { Store } from "./store.ts";

interface Call {
  agent_id: string;
  query?: string;
  entry?: Entry;
  entry_ids?: string[];
}

const store = new Store(process.env.MEMORY_FILE ?? "/data/memory.sqlite");

const server = Bun.serve({
  hostname: process.env.HOST,
  port: process.env.PORT ?? 8000,
  routes: {
    "/recall": { POST: answering(recall) },
    "/retain": { POST: answering(retain) },
    "/forget": { POST: answering(forget) },
  },
});
console.log(`listening on ${server.url}`);

function recall({ agent_id, query = "" }: Call): Response {
  if (typeof query !== "string") return refusal("query must be text");
  const found = store.search(agent_id, ownWords(query));
  return Response.json({ memories: found.map(({ text, ts, id }) => ({ text, ts, kind: "told", source: id })) });
}

function retain({ agent_id, entry }: Call): Response {
  if (typeof entry?.id !== "string" || typeof entry.ts !== "string") return refusal("entry must have an id and a ts");
  const text = toldIn(entry);
  return Response.json({ retained: text !== "" && store.add(agent_id, { id: entry.id, ts: entry.ts, text }) });
}

function forget({ agent_id, entry_ids }: Call): Response {
  const isList = Array.isArray(entry_ids) && entry_ids.every((id) => typeof id === "string");
  if (!isList) return refusal("entry_ids must be a list of ids");
  return Response.json({ forgotten: store.forget(agent_id, entry_ids) });
}

function answering(handle: (call: Call) => Response): (request: Request) => Promise<Response> {
  return async (request) => {
    const call = (await request.json().catch(() => undefined)) as Call | undefined;
    return typeof call?.agent_id === "string" ? handle(call) : refusal("the body must be JSON with an agent_id");
  };
}

function refusal(error: string): Response {
  return Response.json({ error }, { status: 400 });
}
