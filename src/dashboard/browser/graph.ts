import { graphlib, layout } from "@dagrejs/dagre";
import type { Place, Reach, Topology } from "#contracts/dashboard";

export const NODE = { width: 184, height: 46 };
const MARGIN = 16;
/** Up to this many places, each has a box of its own. */
const ROOMY = 20;

export interface Node extends Place {
  key: string;
  /** More than one when agents that reach the same places are drawn as one. */
  members: string[];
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

/** Callers stand to the left of what they reach, in an order that makes few lines cross. */
export function layOut({ places, reaches }: Topology): Graph {
  const everywhere = [...places, ...reaches.flatMap(({ from, to }) => [from, to])];
  const distinct = new Map(everywhere.map((place) => [keyOf(place), place]));
  const nodeOf = new Map<string, Node>();
  const likeness = distinct.size > ROOMY ? likenessIn(reaches) : keyOf;
  for (const alike of Map.groupBy(distinct.values(), likeness).values()) {
    const [first] = alike as [Place];
    const node = { ...first, key: keyOf(first), members: alike.map(({ name }) => name), x: 0, y: 0 };
    for (const place of alike) nodeOf.set(keyOf(place), node);
  }

  const edges = new Map<string, Edge>();
  for (const reach of reaches) {
    const [from, to] = [nodeOf.get(keyOf(reach.from)), nodeOf.get(keyOf(reach.to))] as [Node, Node];
    const key = `${from.key} ${to.key}`;
    // A direct way makes a governed one beside it moot.
    edges.set(key, { from, to, isProxied: reach.isProxied && edges.get(key)?.isProxied !== false });
  }
  return place([...new Set(nodeOf.values())], [...edges.values()]);
}

/** Agents that nothing calls, and that reach the same places in the same ways, are alike. */
function likenessIn(reaches: Reach[]): (place: Place) => string {
  const byCaller = Map.groupBy(reaches, ({ from }) => keyOf(from));
  const called = new Set(reaches.map(({ to }) => keyOf(to)));
  return (place) => {
    const key = keyOf(place);
    if (place.kind !== "agent" || called.has(key)) return key;
    const ways = (byCaller.get(key) ?? []).map(({ to, what }) => `${keyOf(to)} ${what}`);
    return [...new Set(ways)].sort().join();
  };
}

function place(nodes: Node[], edges: Edge[]): Graph {
  const graph = new graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: 160, nodesep: 12, marginx: MARGIN, marginy: MARGIN });
  for (const { key } of nodes) graph.setNode(key, { ...NODE });
  for (const { from, to } of edges) graph.setEdge(from.key, to.key, {});
  layout(graph);
  for (const node of nodes) Object.assign(node, { x: graph.node(node.key).x, y: graph.node(node.key).y });
  const { width = 0, height = 0 } = graph.graph();
  return { nodes, edges, width, height };
}
