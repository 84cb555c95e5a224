/** Which nodes the tree lists, and what it calls them. */

import type { WorldNode } from "worldd-client";

/** A crowd has thousands of nodes, and the filter finds any of them. */
export const MAX_ROWS = 300;

export interface Row {
  readonly node: WorldNode;
  readonly depth: number;
}

export function titleOf(node: WorldNode): string {
  const player = node.traits.player?.name;
  return node.name || (typeof player === "string" && player) || node.tags[0] || `node ${node.id}`;
}

/** The trees in order of age, without the children of folded nodes. A filter lists its matches flat instead. */
export function rowsOf(nodes: Iterable<WorldNode>, filter: string, folded: ReadonlySet<number>): Row[] {
  const wanted = filter.trim().toLowerCase();
  const matches = (node: WorldNode) =>
    String(node.id) === wanted ||
    [titleOf(node), ...node.tags, ...Object.keys(node.traits)].some((word) =>
      word.toLowerCase().includes(wanted),
    );
  const tops = [...nodes]
    .filter((node) => (wanted ? matches(node) : !node.parent))
    .sort((a, b) => a.id - b.id);
  const rows: Row[] = [];
  const waiting = tops.reverse().map((node) => ({ node, depth: 0 }));
  for (let row = waiting.pop(); row; row = waiting.pop()) {
    rows.push(row);
    if (wanted || folded.has(row.node.id)) continue;
    for (const node of row.node.children.toReversed()) waiting.push({ node, depth: row.depth + 1 });
  }
  return rows;
}
