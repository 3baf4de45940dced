import type { JSX } from "preact";
import type { InvocationView } from "#contracts/schedule";
import { useLive } from "../data/live.ts";
import { Card, Heading } from "../parts/layout.tsx";
import { AgentLink, Status, Tag, When } from "../parts/marks.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { type Column, Table } from "../parts/table.tsx";

const COLUMNS: Column<InvocationView>[] = [
  { title: "Turn", cell: ({ name, message }) => <Pair top={<b>{name ?? message}</b>} under={name && message} /> },
  { title: "Agent", cell: ({ agent_id }) => <AgentLink id={agent_id} /> },
  {
    title: "When",
    cell: ({ schedule, timezone, when }) => (
      <Pair top={<code>{schedule}</code>} under={when ? `${when.calendar} ${when.session ?? ""}` : timezone} />
    ),
  },
  { title: "Next", cell: nextOf },
  {
    title: "Last",
    cell: ({ state }) => (
      <Pair
        top={<Status of={state.last_status && state.last_status !== "scheduled" ? state.last_status : "not yet"} />}
        under={state.last_detail ?? (state.last_attempted_at && <When time={state.last_attempted_at} />)}
      />
    ),
  },
  { title: "Id", cell: ({ id }) => <code class="muted">{id}</code>, isNumber: true },
];

export function ScheduleView(): JSX.Element {
  const schedule = useLive<{ invocations: InvocationView[] }>("/api/schedule");
  return (
    <>
      <Heading
        title="Schedule"
        note={
          <>
            Pause, skip or fire one with <code>claw api schedule</code> and its id.
          </>
        }
      />
      <Loaded from={schedule}>
        {({ invocations }) =>
          invocations.length === 0 ? (
            <Empty title="Nothing is scheduled">
              Give an agent an <code>invoke</code> in the pod file, or an <code>INVOKE</code> in its Clawfile.
            </Empty>
          ) : (
            <Card>
              <Table rows={invocations} columns={COLUMNS} />
            </Card>
          )
        }
      </Loaded>
    </>
  );
}

function nextOf({ state }: InvocationView): JSX.Element | undefined {
  if (state.paused) return <Pair top={<Status of="paused" />} under={state.pause_reason} />;
  if (!state.next_fire_at) return undefined;
  return (
    <>
      <When time={state.next_fire_at} /> {state.skip_next && <Tag tone="warn">will be skipped</Tag>}{" "}
      {state.degraded && <Tag tone="bad">degraded</Tag>}
    </>
  );
}

function Pair({ top, under }: { top: JSX.Element; under?: JSX.Element | string }): JSX.Element {
  return (
    <>
      <p>{top}</p>
      <small>{under}</small>
    </>
  );
}
