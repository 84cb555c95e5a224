/** Rays through blocks. */

import { type Terrain, idAt } from "./terrain.js";
import { AXES, type Axis, type Box, type Vec3, along, largest, unit, vector } from "./vector.js";

/** The longest ray, in blocks. A longer one is cut to this. */
const MAX_REACH = 8192;

/** Where a ray enters a block. */
export interface BlockHit {
  readonly cell: Vec3;
  /** The side that it enters by, or would have if it starts inside: west, east, down, up, north, south, from 0. */
  readonly face: number;
  /** What the cell holds. */
  readonly id: number;
  /** How far along the ray, in blocks. It is 0 for a ray that starts inside. */
  readonly distance: number;
  readonly point: Vec3;
}

/**
 * The first block that a ray meets, or `"unloaded"` if it first comes to a chunk that is not loaded.
 * `direction` may have any length. A ray that has none, or is not finite, meets nothing.
 */
export function castRay(
  terrain: Terrain,
  origin: Vec3,
  direction: Vec3,
  reach: number,
  outline: "selection" | "collision" = "selection",
): BlockHit | "unloaded" | undefined {
  const way = unit(vector((axis) => direction[axis] / largest(direction)));
  if (!(way && largest(origin) < 1e9 && reach >= 0)) return undefined;
  reach = Math.min(reach, MAX_REACH);
  // A cell may hold parts of its neighbours' blocks, so a window of cells moves along the ray.
  const { min, max } = terrain.shapes.overhang[outline];
  const at = origin.map(Math.floor) as [number, number, number];
  const low = (axis: Axis) => at[axis] + Math.floor(-max[axis]);
  const high = (axis: Axis) => at[axis] - Math.floor(min[axis]);
  // After the first window, only the side that it has moved towards is new.
  let crossed: Axis | undefined;
  const from = (axis: Axis) => (axis === crossed && way[axis] > 0 ? high(axis) : low(axis));
  const to = (axis: Axis) => (axis === crossed && way[axis] < 0 ? low(axis) : high(axis));
  let first: BlockHit | undefined;
  for (;;) {
    let isUnloaded = false;
    for (let y = from(1); y <= to(1); y++) {
      for (let z = from(2); z <= to(2); z++) {
        for (let x = from(0); x <= to(0); x++) {
          const id = idAt(terrain, x, y, z);
          isUnloaded ||= id === undefined;
          if (!id) continue;
          const cell: Vec3 = [x, y, z];
          for (const box of terrain.shapes.get(id)[outline]) {
            const [distance, face] = enter(box, cell, origin, way);
            if (distance <= reach && distance < (first?.distance ?? Infinity)) {
              first = { cell, face, id, distance, point: along(origin, way, distance) };
            }
          }
        }
      }
    }
    let exit = Infinity;
    for (const axis of AXES) {
      const distance = (at[axis] + (way[axis] > 0 ? 1 : 0) - origin[axis]) / way[axis];
      if (way[axis] && distance < exit) [crossed, exit] = [axis, distance];
    }
    if (first && first.distance <= exit) return first;
    if (isUnloaded) return "unloaded";
    if (exit > reach) return undefined;
    at[crossed!] += Math.sign(way[crossed!]);
  }
}

const MISS = [Infinity, 0] as const;

/** The distance and the face. A ray that runs along a box's side meets it at its low sides only. */
function enter({ min, max }: Box, cell: Vec3, origin: Vec3, way: Vec3): readonly [number, number] {
  let entry = -Infinity;
  let leave = Infinity;
  let face = 0;
  for (const axis of AXES) {
    const low = min[axis] + cell[axis] - origin[axis];
    const high = max[axis] + cell[axis] - origin[axis];
    const pace = way[axis];
    if (!pace) {
      if (low > 0 || high <= 0) return MISS;
      continue;
    }
    const near = (pace > 0 ? low : high) / pace;
    if (near > entry) [entry, face] = [near, axis * 2 + (pace < 0 ? 1 : 0)];
    leave = Math.min(leave, (pace > 0 ? high : low) / pace);
  }
  return entry <= leave && leave > 0 ? [Math.max(entry, 0), face] : MISS;
}
