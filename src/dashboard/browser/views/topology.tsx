import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Topology } from "#contracts/dashboard";
import { hereWith } from "../data/address.ts";
import { useLive } from "../data/live.ts";
import { type Edge, keyOf, layOut, NODE, type Node } from "../graph.ts";
import { Card, Heading } from "../parts/layout.tsx";
import { ReachTable } from "../parts/reach-table.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import type { ViewProps } from "./view-props.ts";

const LABEL_CHARACTERS = 19;
/** Below this the labels could not be read, so the drawing scrolls instead. */
const SMALLEST_SCALE = 0.64;

export function TopologyView({ query: { focus } }: ViewProps): JSX.Element {
  const topology = useLive<Topology>("/api/topology", () => undefined);
  return (
    <>
      <Heading title="Topology" note="Who can reach what. Choose a box to see only its lines.">
        {focus && <a href="/topology">Show the whole pod</a>}
        <span class="line">direct</span>
        <span class="line proxied">through the proxy</span>
      </Heading>
      <Loaded from={topology}>{(whole) => <Focused whole={whole} focus={focus} />}</Loaded>
    </>
  );
}

function Focused({ whole, focus }: { whole: Topology; focus?: string }): JSX.Element {
  const keys = new Set(focus?.split(","));
  const out = whole.reaches.filter(({ from }) => keys.has(keyOf(from)));
  const into = whole.reaches.filter(({ to }) => keys.has(keyOf(to)));
  const shown = useMemo(
    () =>
      focus ? { places: whole.places.filter((place) => keys.has(keyOf(place))), reaches: [...out, ...into] } : whole,
    [whole, focus],
  );
  if (shown.places.length + shown.reaches.length === 0)
    return <Empty title="Nothing to draw">Nothing of that name is in this principal’s scope.</Empty>;
  return (
    <>
      <Drawing key={focus} topology={shown} />
      {out.length > 0 && (
        <Card>
          <ReachTable reaches={out} side="to" />
        </Card>
      )}
      {into.length > 0 && (
        <Card>
          <ReachTable reaches={into} side="from" />
        </Card>
      )}
      {keys.size > 1 && (
        <p class="muted">These reach the same places: {[...new Set(out.map(({ from }) => from.name))].join(", ")}.</p>
      )}
    </>
  );
}

function Drawing({ topology }: { topology: Topology }): JSX.Element {
  const { nodes, edges, width, height } = useMemo(() => layOut(topology), [topology]);
  const [pointed, setPointed] = useState<Node>();
  const isFaded = ({ from, to }: Edge): boolean => pointed !== undefined && from !== pointed && to !== pointed;
  return (
    <div class="card graph">
      <svg
        viewBox={`0 0 ${width} ${height}`}
        style={{ maxWidth: `${width}px`, minWidth: `${width * SMALLEST_SCALE}px` }}
        aria-label="Who can reach what"
      >
        {edges.map((edge) => (
          <path
            key={`${edge.from.key} ${edge.to.key}`}
            d={curveOf(edge)}
            class={edge.isProxied ? "edge proxied" : "edge"}
            opacity={isFaded(edge) ? 0.1 : 1}
          />
        ))}
        {nodes.map((node) => (
          <Box key={node.key} node={node} onPoint={setPointed} />
        ))}
      </svg>
    </div>
  );
}

function Box({ node, onPoint }: { node: Node; onPoint(node?: Node): void }): JSX.Element {
  const { kind, name, members, x, y } = node;
  const focus = members.map((member) => keyOf({ kind, name: member })).join();
  const [point, leave] = [() => onPoint(node), () => onPoint()];
  return (
    <a
      href={hereWith({ focus })}
      class={`node ${kind}`}
      onMouseEnter={point}
      onFocus={point}
      onMouseLeave={leave}
      onBlur={leave}
    >
      <title>{members.join(", ")}</title>
      <g transform={`translate(${x - NODE.width / 2} ${y - NODE.height / 2})`}>
        <rect width={NODE.width} height={NODE.height} rx="9" />
        <circle cx="17" cy="23" r="5" />
        <text x="31" y="20">
          {name.length > LABEL_CHARACTERS ? `${name.slice(0, LABEL_CHARACTERS - 1)}…` : name}
        </text>
        <text x="31" y="36" class="kind">
          {members.length > 1 ? `and ${members.length - 1} more like it` : kind}
        </text>
      </g>
    </a>
  );
}

function curveOf({ from, to }: Edge): string {
  const [start, end] = [from.x + NODE.width / 2, to.x - NODE.width / 2];
  const middle = (start + end) / 2;
  return `M${start} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${end} ${to.y}`;
}
