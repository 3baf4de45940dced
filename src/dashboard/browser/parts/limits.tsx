import type { JSX } from "preact";
import type { AgentStanding, Cap, ProviderState } from "#contracts/standing";
import { duration, words } from "../format.ts";
import { Card } from "./layout.tsx";
import { CapMeter, Status, Tag, When } from "./marks.tsx";
import { Empty } from "./states.tsx";
import { Table } from "./table.tsx";

export function Caps({ agents }: { agents: AgentStanding[] }): JSX.Element {
  const soonest = ({ reachedInMs = Number.MAX_VALUE }: Cap): number => reachedInMs;
  const rows = agents
    .flatMap(({ id, caps }) => caps.map((cap) => ({ id, ...cap })))
    .sort((one, other) => soonest(one) - soonest(other));
  return (
    <Card title="Caps" note="Forecast from the last hour">
      {rows.length === 0 ? (
        <Empty title="No caps">
          Set one with <code>budget</code> in the pod file, or <code>claw run --limit-usd</code>.
        </Empty>
      ) : (
        <Table
          rows={rows}
          columns={[
            { title: "Agent", cell: ({ id }) => <b>{id}</b> },
            { title: "Used", cell: (cap) => <CapMeter cap={cap} /> },
            { title: "At the cap", cell: ({ behavior = "hard_stop" }) => words(behavior) },
            { title: "Reached", cell: (cap) => forecastOf(cap), isNumber: true },
          ]}
        />
      )}
    </Card>
  );
}

export function Keys({ providers }: { providers: ProviderState[] }): JSX.Element {
  const rows = providers.flatMap(({ name, keys, activeKeyID }) =>
    keys.map((key) => ({ ...key, provider: name, isInUse: key.id === activeKeyID })),
  );
  return (
    <Card title="Provider keys" note="Only the proxy holds them">
      <Table
        rows={rows}
        columns={[
          { title: "Provider", cell: ({ provider }) => <b>{provider}</b> },
          {
            title: "Key",
            cell: ({ maskedSecret, label, isInUse }) => (
              <>
                <code>{maskedSecret}</code> <small>{label}</small> {isInUse && <Tag>in use</Tag>}
              </>
            ),
          },
          { title: "State", cell: ({ state }) => <Status of={state} /> },
          {
            title: "Last error",
            cell: ({ lastErrorAt, lastErrorCode }) =>
              lastErrorAt ? (
                <>
                  {lastErrorCode}, <When time={lastErrorAt} />
                </>
              ) : undefined,
            isNumber: true,
          },
        ]}
      />
    </Card>
  );
}

function forecastOf({ reachedInMs }: Cap): JSX.Element {
  if (reachedInMs === undefined) return <span class="muted">not at this pace</span>;
  return reachedInMs === 0 ? <Tag tone="bad">reached</Tag> : <Tag tone="warn">in about {duration(reachedInMs)}</Tag>;
}
