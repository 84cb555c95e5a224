/** Reading blocks and their boxes. */

import type { BlockShape, Shapes } from "./block-shape.js";
import { GRAIN } from "./exact.js";
import { AXES, type Box, type Vec3, grown, moved, overlaps, vector } from "./vector.js";

/** How far X and Z reach in a world without a nearer border. */
export const WORLD_BORDER = 30_000_000;

/** The highest that a walker's head gets. */
export const CEILING = 4096;

/** The id in a cell, or `undefined` if its chunk is not loaded. It is never asked about cells outside the world. */
export type BlockSource = (x: number, y: number, z: number) => number | undefined;

/** Blocks, with what they mean for movement. */
export interface Terrain {
  readonly block: BlockSource;
  readonly shapes: Shapes;
  /** From `Bounds`. A structure has none. */
  readonly border?: number;
}

/** The cell that a box belongs to, and what it holds. The border and shapes have none. */
export interface Block {
  readonly cell: Vec3;
  readonly id: number;
}

/** Thrown within a step that needs a chunk which is not loaded. It never leaves this folder. */
export const NOT_LOADED = new Error("a chunk is not loaded");

/** The id in a cell. A chunk whose lowest corner is outside the world is air. */
export function idAt(terrain: Terrain, x: number, y: number, z: number): number | undefined {
  const isInWorld = Math.max(Math.abs(x & ~15), Math.abs(z & ~15)) <= WORLD_BORDER && y >= -2048 && y < 2048;
  return isInWorld ? terrain.block(x, y, z) : 0;
}

/** Whether a block passes, given also a point's height in its cell. */
export type BlockTest = (shape: BlockShape, height: number) => boolean;

export function blockIs(terrain: Terrain, point: Vec3, test: BlockTest): boolean {
  const y = Math.floor(point[1]);
  return test(
    terrain.shapes.get(loaded(terrain, Math.floor(point[0]), y, Math.floor(point[2]))),
    point[1] - y,
  );
}

/** Visits the collision boxes that overlap an area, and then the border's. The order settles ties. */
export function visitBoxes(terrain: Terrain, area: Box, visit: (box: Box, block?: Block) => void): void {
  const { shapes, border } = terrain;
  const { min, max } = area;
  const { min: under, max: over } = shapes.overhang.collision;
  for (let z = Math.floor(min[2] - over[2]); z <= max[2] - under[2] - GRAIN / 2; z++) {
    for (let x = Math.floor(min[0] - over[0]); x <= max[0] - under[0] - GRAIN / 2; x++) {
      for (let y = Math.floor(min[1] - over[1]); y <= max[1] - under[1] - GRAIN / 2; y++) {
        const id = loaded(terrain, x, y, z);
        if (!id) continue;
        for (const own of shapes.get(id).collision) {
          if (!overlaps(own, area, x, y, z)) continue;
          const cell: Vec3 = [x, y, z];
          visit(moved(own, cell), { cell, id });
        }
      }
    }
  }
  if (border === undefined) return;
  for (const axis of AXES) {
    const [low, high] = axis === 1 ? [-Infinity, CEILING] : [-border, border];
    if (min[axis] >= low && max[axis] <= high) continue;
    const all = grown(area, 64);
    const cut = (corner: Vec3, at: number) => vector((each) => (each === axis ? at : corner[each]));
    if (min[axis] < low) visit({ ...all, max: cut(all.max, low) });
    if (max[axis] > high) visit({ ...all, min: cut(all.min, high) });
  }
}

function loaded(terrain: Terrain, x: number, y: number, z: number): number {
  const id = idAt(terrain, x, y, z);
  if (id === undefined) throw NOT_LOADED;
  return id;
}
