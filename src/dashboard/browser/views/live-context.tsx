import type { JSX } from "preact";
import type { Snapshot, SnapshotPart } from "#contracts/snapshot";
import { isObject, objectsIn, textOf } from "#json/values";
import { counted } from "#text/counted";
import { gistOf, type Passage, passageOf } from "../../passages.ts";
import { useLive } from "../data/live.ts";
import { bytes, percent, words } from "../format.ts";
import { Blocks, Json } from "../parts/conversation.tsx";
import { Card, Fold, Stat } from "../parts/layout.tsx";
import { Tag, When } from "../parts/marks.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { Table } from "../parts/table.tsx";

/** The proxy makes each snapshot afresh, on the thread that serves the agents. */
const SNAPSHOT_POLL_MS = 5000;
const GIST_CHARACTERS = 200;

const sizeOf = (parts: SnapshotPart[]): number => parts.reduce((sum, part) => sum + part.bytes, 0);

export function LiveContext({ id }: { id: string }): JSX.Element {
  const snapshot = useLive<Snapshot>(`/api/agents/${id}/context`, () => SNAPSHOT_POLL_MS);
  const absent = (
    <Empty title="No turn since the proxy started">
      What the model sees appears here with the next one. <code>claw invoke {id} "Hello"</code> starts one.
    </Empty>
  );
  return (
    <Loaded from={snapshot} absent={absent}>
      {(seen) => (
        <>
          <Summary seen={seen} />
          {seen.intervention && <p class="notice warn">The proxy intervened: {words(seen.intervention)}</p>}
          <Card
            title="What the model saw"
            note={
              <span class="legend">
                <span class="status plain">sent by the runner</span>
                <span class="status proxy">added by the proxy</span>
              </span>
            }
          >
            <div class="composition">
              {seen.parts.map((part, index) => (
                <i
                  key={index}
                  class={part.origin}
                  style={{ flexGrow: part.bytes }}
                  title={`${labelOf(part)}, ${bytes(part.bytes)}`}
                />
              ))}
            </div>
            {seen.parts.map((part, index) => (
              <Part key={index} part={part} />
            ))}
          </Card>
          {seen.placements.length > 0 && <Placements seen={seen} />}
        </>
      )}
    </Loaded>
  );
}

function Summary({ seen }: { seen: Snapshot }): JSX.Element {
  const whole = sizeOf(seen.parts);
  const added = sizeOf(seen.parts.filter(({ origin }) => origin === "proxy"));
  return (
    <div class="stats">
      <Stat title="Last turn" note={seen.chosen_ref}>
        <When time={seen.captured_at} />
      </Stat>
      <Stat title="Request" note={`in ${counted(seen.parts.length, "part")}`}>
        {bytes(whole)}
      </Stat>
      <Stat title="Added by the proxy" note={`${percent(added, whole)} of the request`}>
        {bytes(added)}
      </Stat>
      <Stat title="Model calls" note={`${counted(seen.tools.length, "tool")} on offer`}>
        {seen.turn_count}
      </Stat>
    </div>
  );
}

function Part({ part }: { part: SnapshotPart }): JSX.Element {
  const passage = part.kind === "tools" ? undefined : passageIn(part);
  const summary = (
    <>
      <span class="label">
        <Tag tone={part.origin === "proxy" ? "proxy" : "plain"}>{labelOf(part)}</Tag>
      </span>
      <span class="gist">{(passage ? gistOf(passage) : toolNames(part)).slice(0, GIST_CHARACTERS)}</span>
      <small class="end">{bytes(part.bytes)}</small>
    </>
  );
  return (
    <div class="part" data-origin={part.origin}>
      <Fold summary={summary}>{passage ? <Blocks blocks={passage.blocks} /> : <Json value={part.content} />}</Fold>
    </div>
  );
}

function Placements({ seen }: { seen: Snapshot }): JSX.Element {
  return (
    <Card title="Current context" note="Only what changed is sent again">
      <Table
        rows={seen.placements}
        columns={[
          { title: "Name", cell: ({ label }) => <b>{label}</b> },
          { title: "Kind", cell: ({ kind }) => words(kind) },
          { title: "Sent", cell: ({ is_new }) => (is_new ? "in this turn" : "in an earlier turn") },
          { title: "Size", cell: (placement) => bytes(placement.bytes), isNumber: true },
        ]}
      />
    </Card>
  );
}

function labelOf({ kind, role, origin }: SnapshotPart): string {
  if (kind === "tools" && origin === "proxy") return "managed tools";
  return kind === "message" && role ? role : words(kind);
}

function passageIn({ content }: SnapshotPart): Passage {
  return passageOf(isObject(content) ? content : { role: "system", content });
}

function toolNames({ content }: SnapshotPart): string {
  return objectsIn(content)
    .map((tool) => textOf((isObject(tool.function) ? tool.function : tool).name ?? tool.type))
    .join(", ");
}
