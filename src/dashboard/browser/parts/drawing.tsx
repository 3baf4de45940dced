import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Topology } from "#contracts/dashboard";
import { hereWith } from "../data/address.ts";
import { type Edge, keyOf, layOut, NODE, type Node, pairOf } from "../graph.ts";

const LABEL_CHARACTERS = 19;
/** Below this the labels could not be read, so the drawing scrolls instead. */
const SMALLEST_SCALE = 0.64;

/** It is laid out once: give it another `key` to draw something else. */
export function Drawing({ topology }: { topology: Topology }): JSX.Element {
  const [{ nodes, edges, width, height }] = useState(() => layOut(topology));
  const [pointed, setPointed] = useState<Node>();
  const isFaded = ({ from, to }: Edge): boolean => pointed !== undefined && from !== pointed && to !== pointed;
  const size = { maxWidth: `${width}px`, minWidth: `${width * SMALLEST_SCALE}px` };
  return (
    <div class="graph">
      <svg viewBox={`0 0 ${width} ${height}`} style={size} aria-label="Who can reach what">
        {edges.map((edge) => (
          <path
            key={pairOf(edge)}
            d={curveOf(edge)}
            class={edge.isProxied ? "edge proxied" : "edge"}
            opacity={isFaded(edge) ? 0.1 : 1}
          />
        ))}
        {nodes.map((node) => (
          <Box key={keyOf(node)} node={node} onPoint={setPointed} />
        ))}
      </svg>
    </div>
  );
}

function Box({ node, onPoint }: { node: Node; onPoint(node?: Node): void }): JSX.Element {
  const { kind, name, x, y } = node;
  const [point, leave] = [() => onPoint(node), () => onPoint()];
  return (
    <a
      href={hereWith({ focus: keyOf(node) })}
      class={`node ${kind}`}
      onMouseEnter={point}
      onFocus={point}
      onMouseLeave={leave}
      onBlur={leave}
    >
      <title>{name}</title>
      <g transform={`translate(${x - NODE.width / 2} ${y - NODE.height / 2})`}>
        <rect width={NODE.width} height={NODE.height} rx="9" />
        <circle cx="17" cy="23" r="5" />
        <text x="31" y="20">
          {name.length > LABEL_CHARACTERS ? `${name.slice(0, LABEL_CHARACTERS - 1)}…` : name}
        </text>
        <text x="31" y="36" class="kind">
          {kind}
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
