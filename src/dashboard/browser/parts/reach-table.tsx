import type { JSX } from "preact";
import type { Reach } from "#contracts/dashboard";
import { Tag } from "./marks.tsx";
import { Table } from "./table.tsx";

/** Lists one side of each reach; the other is what the reader is looking at. */
export function ReachTable({ reaches, side }: { reaches: Reach[]; side: "from" | "to" }): JSX.Element {
  const groups = Map.groupBy(reaches, (reach) => `${reach[side].kind} ${reach[side].name} ${reach.isProxied}`);
  const rows = [...groups.values()].flatMap(([first, ...others]) =>
    first ? { ...first, what: [...new Set([first, ...others].map(({ what }) => what))].join(", ") } : [],
  );
  return (
    <Table
      rows={rows}
      columns={[
        { title: side === "to" ? "Reaches" : "Reached by", cell: (row) => <b>{row[side].name}</b> },
        { title: "Kind", cell: (row) => row[side].kind },
        {
          title: "Route",
          cell: ({ isProxied }) => (isProxied ? <Tag tone="proxy">through the proxy</Tag> : <Tag>direct</Tag>),
        },
        { title: "For", cell: ({ what }) => what },
      ]}
    />
  );
}
