import { graphlib, layout } from "@dagrejs/dagre";
import type { Place, Reach, Topology } from "#contracts/dashboard";

export const NODE = { width: 184, height: 46 };
const MARGIN = 16;

export interface Node extends Place {
  x: number;
  y: number;
}

export interface Edge {
  from: Node;
  to: Node;
  isProxied: boolean;
}

export interface Graph {
  nodes: Node[];
  edges: Edge[];
  width: number;
  height: number;
}

export const keyOf = ({ kind, name }: Place): string => `${kind}:${name}`;
export const pairOf = ({ from, to }: Pick<Reach, "from" | "to">): string => `${keyOf(from)} ${keyOf(to)}`;

/** Callers stand to the left of what they reach, in an order that makes few lines cross. */
export function layOut({ places, reaches }: Topology): Graph {
  const graph = new graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: 180, nodesep: 12, edgesep: 2, marginx: MARGIN, marginy: MARGIN });
  const everywhere = distinct([...places, ...reaches.flatMap(({ from, to }) => [from, to])]);
  const lines = [...linesOf(reaches).values()];
  for (const place of everywhere) graph.setNode(keyOf(place), { ...place, ...NODE });
  for (const { from, to } of lines) graph.setEdge(keyOf(from), keyOf(to), {});
  layout(graph);

  const nodeOf = (place: Place): Node => graph.node(keyOf(place));
  const edges = lines.map(({ from, to, isProxied }) => ({ from: nodeOf(from), to: nodeOf(to), isProxied }));
  const { width = 0, height = 0 } = graph.graph();
  return { nodes: everywhere.map(nodeOf), edges, width, height };
}

/** One reach for each pair of places. A direct way makes a governed one beside it moot. */
export function linesOf(reaches: Reach[]): Map<string, Reach> {
  const directLast = reaches.toSorted((one, other) => Number(other.isProxied) - Number(one.isProxied));
  return new Map(directLast.map((reach) => [pairOf(reach), reach]));
}

export function distinct(places: Place[]): Place[] {
  return [...new Map(places.map((place) => [keyOf(place), place])).values()];
}
