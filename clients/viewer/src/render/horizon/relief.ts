// A patch's spots, as heights that can be drawn.

import type { HorizonPatch } from "worldd-client";
import type { Square } from "./cover";
import type { Paint } from "./paints";

/** Along the edge of a patch, and of a quarter of one. */
export const SPOTS = 32;
export const QUARTER_SPOTS = SPOTS / 2;

export type Place = Pick<HorizonPatch, "level" | "x" | "z">;

export interface Relief extends Place {
  spotSize: number;
  /** Each spot's block, or 0 where there is nothing. */
  ids: Uint32Array;
  /** The height of each spot's surface, or -Infinity. */
  tops: Float32Array;
  /** Of the spots that have something. */
  lowest: number;
  highest: number;
  hasVoid: boolean;
}

export function reliefOf(patch: HorizonPatch, paints: readonly (Paint | undefined)[]): Relief {
  const { level, x, z, spotSize, heights } = patch;
  const ids = new Uint32Array(SPOTS ** 2);
  const tops = new Float32Array(SPOTS ** 2).fill(-Infinity);
  let [lowest, highest] = [Infinity, -Infinity];
  const isKnown = (id: number) => id === 0 || paints[id] !== undefined;
  // What lies under an invisible block is not told, so such a spot is drawn as the one before it.
  let source = patch.ids.findIndex(isKnown);
  for (let spot = 0; spot < ids.length; spot++) {
    if (isKnown(patch.ids[spot]!)) source = spot;
    const id = patch.ids[source];
    if (!id) continue;
    ids[spot] = id;
    const top = (tops[spot] = heights[source]! + paints[id]!.height);
    lowest = Math.min(lowest, top);
    highest = Math.max(highest, top);
  }
  return { level, x, z, spotSize, ids, tops, lowest, highest, hasVoid: ids.includes(0) };
}

/** The place of a patch's child, which is one of its quarters, from 0 to 3. */
export function childOf({ level, x, z }: Place, quarter: number): Place {
  return { level: level - 1, x: 2 * x + (quarter & 1), z: 2 * z + (quarter >> 1) };
}

export function parentOf({ level, x, z }: Place): Place {
  return { level: level + 1, x: x >> 1, z: z >> 1 };
}

export function squareOf({ level, x, z }: Place): Square {
  const side = 4 * SPOTS * 2 ** level;
  return { x: x * side, z: z * side, side };
}

/** From a point, along the ground. */
export function distanceTo({ x, z, side }: Square, fromX: number, fromZ: number): number {
  const gap = (start: number, from: number) => Math.max(start - from, from - start - side, 0);
  return Math.sqrt(gap(x, fromX) ** 2 + gap(z, fromZ) ** 2);
}
