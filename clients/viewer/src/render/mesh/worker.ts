// The script of a meshing worker. It answers each region with its mesh, in the order of asking.

import type { Content } from "./cells";
import { type Drawn, Looks } from "./looks";
import { Mesher } from "./mesher";
import { meshRegion } from "./region";

/** A table holds the looks of one numbering of blocks. */
export type Order =
  | { type: "learn"; table: number; blocks: Drawn[] }
  | { type: "forget"; table: number }
  | { type: "mesh"; table: number; chunks: Content[] };

const tables = new Map<number, Looks>();
const mesher = new Mesher();

self.onmessage = ({ data: order }: MessageEvent<Order>) => {
  const looks = tables.get(order.table) ?? new Looks();
  if (order.type === "forget") tables.delete(order.table);
  else if (order.type === "learn") {
    looks.add(order.blocks);
    tables.set(order.table, looks);
  } else {
    const mesh = meshRegion(mesher, looks, order.chunks);
    self.postMessage(mesh, { transfer: [mesh.shorts.buffer, mesh.words.buffer] });
  }
};
