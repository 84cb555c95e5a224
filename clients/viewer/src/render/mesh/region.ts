// A region is a cube of chunks that share one mesh, which takes an eighth of the draw calls.

import type { Content } from "./cells";
import { type Looks, VISIBLE } from "./looks";
import type { Mesher } from "./mesher";
import type { Quads } from "./quads";

/** Chunks along a region's edge, and along the edge of what its mesh depends on. */
export const REGION_CHUNKS = 2;
export const SPAN = REGION_CHUNKS + 2;

export interface RegionMesh extends Quads {
  /** How long each chunk took, of those that gave any quads. */
  chunkMillis: number[];
}

/** Where a chunk is in the list of those that a region depends on, by its offset from the region's lowest. */
export function slotOf(x: number, y: number, z: number): number {
  return x + 1 + SPAN * (z + 1 + SPAN * (y + 1));
}

export function meshRegion(mesher: Mesher, looks: Looks, chunks: readonly Content[]): RegionMesh {
  const chunkMillis = [];
  for (let y = 0; y < REGION_CHUNKS; y++) {
    for (let z = 0; z < REGION_CHUNKS; z++) {
      for (let x = 0; x < REGION_CHUNKS; x++) {
        const ids = chunks[slotOf(x, y, z)]?.ids;
        if (ids === undefined || (typeof ids === "number" && !(looks.flags[ids]! & VISIBLE))) continue;
        const [start, before] = [performance.now(), mesher.size];
        mesher.add(looks, (dx, dy, dz) => chunks[slotOf(x + dx, y + dy, z + dz)], [16 * x, 16 * y, 16 * z]);
        if (mesher.size > before) chunkMillis.push(performance.now() - start);
      }
    }
  }
  return { ...mesher.take(), chunkMillis };
}
