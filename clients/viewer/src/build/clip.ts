/** What a clipboard holds, as far as the editor can see. */

import type { Chunk, Rgb, World } from "worldd-client";
import { type Box, type Cell, cellCount, chunksOf, perAxis, plus } from "./box";

/** A preview of more chunks with blocks in them would take too long to mesh, and is only an outline. */
export const MAX_PREVIEW_CHUNKS = 1024;
/** The blocks of a copy that touches more chunks than this are not even looked at. */
const MAX_READ_CHUNKS = 16_384;

export interface Clip {
  /** A file's name, or what stands in for one. */
  readonly name: string;
  readonly box: Box;
  /** Whether `box` is a place in this world. */
  readonly isCopy: boolean;
  /** Whether its empty cells are part of the build. */
  readonly hasAir: boolean;
  /** In the coordinates of `box`. They are absent if there are too many. */
  readonly blocks?: Blocks;
  /** Sentences on how the preview or the paste differs from the original. */
  readonly notes: readonly string[];
}

export interface Blocks {
  readonly keys: readonly string[];
  readonly chunks: readonly Chunk[];
  /** By key, for blocks that the world has yet to meet. */
  readonly colors?: Record<string, Rgb>;
}

export function isReadable(box: Box): boolean {
  return cellCount(chunksOf(box)) <= MAX_READ_CHUNKS;
}

/** The blocks of a box as the client has them now, and whether it has them all. */
export function snapshot(world: Pick<World, "chunk" | "keys">, box: Box): Blocks & { isWhole: boolean } {
  const { min, max } = chunksOf(box);
  const chunks: Chunk[] = [];
  let isWhole = true;
  for (let y = min[1]; y <= max[1]; y++) {
    for (let z = min[2]; z <= max[2]; z++) {
      for (let x = min[0]; x <= max[0]; x++) {
        const chunk = world.chunk([x, y, z]);
        if (!chunk) isWhole = false;
        else if (chunk.ids !== 0) chunks.push(cropped(chunk, box));
      }
    }
  }
  return { keys: [...world.keys], chunks, isWhole };
}

/** Moves chunks near to 0,0,0, where single precision is exact, and gives where the box's low corner is then. */
export function nearOrigin(chunks: readonly Chunk[], box: Box): { chunks: Chunk[]; corner: Cell } {
  const first = chunksOf(box).min;
  return {
    chunks: chunks.map(({ position, ids }) => ({ position: plus(position, first, -1), ids })),
    corner: plus(box.min, first, -16),
  };
}

/** A chunk with air in the cells that are outside a box. */
function cropped({ position, ids }: Chunk, box: Box): Chunk {
  const low = perAxis((axis) => Math.max(box.min[axis] - 16 * position[axis], 0));
  const high = perAxis((axis) => Math.min(box.max[axis] - 16 * position[axis], 15));
  if (cellCount({ min: low, max: high }) === 4096) return { position, ids };
  const kept = new Uint32Array(4096);
  for (let y = low[1]; y <= high[1]; y++) {
    for (let z = low[2]; z <= high[2]; z++) {
      const [start, end] = [256 * y + 16 * z + low[0], 256 * y + 16 * z + high[0] + 1];
      if (typeof ids === "number") kept.fill(ids, start, end);
      else kept.set(ids.subarray(start, end), start);
    }
  }
  return { position, ids: kept };
}
