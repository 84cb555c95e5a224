// What the world is like at a point, for things that are not blocks.

import * as THREE from "three";
import type { Vec3, World } from "worldd-client";

/** Too short to pass through a wall from outside it. */
const SIDES: readonly Vec3[] = [
  [0, 0.6, 0],
  [0.6, 0, 0],
  [-0.6, 0, 0],
  [0, 0, 0.6],
  [0, 0, -0.6],
  [0, -0.6, 0],
];
const HERE: readonly Vec3[] = [[0, 0, 0]];

/**
 * The brightest levels, from 0 to 1, at some offsets from a point. If those are all dark, it may be just inside a
 * block, and the cells beside it count. It gives nothing where the light is not known.
 */
export function lightAround(world: World, point: Vec3, offsets = HERE): THREE.Vector4 | undefined {
  const levels = brightest(world, point, offsets);
  return (
    levels?.manhattanLength() === 0 ? (brightest(world, point, SIDES) ?? levels) : levels
  )?.divideScalar(15);
}

/** Whether a point is in the part of a block that stops a body. */
export function isSolidAt(world: World, point: Vec3): boolean {
  const boxes = world.definition(point)?.collision;
  return !!boxes?.some(({ min, max }) =>
    point.every((at, axis) => at - Math.floor(at) >= min[axis]! && at - Math.floor(at) <= max[axis]!),
  );
}

function brightest(world: World, [x, y, z]: Vec3, offsets: readonly Vec3[]): THREE.Vector4 | undefined {
  let most: THREE.Vector4 | undefined;
  for (const [east, up, south] of offsets) {
    const levels = world.light([x + east, y + up, z + south]);
    if (levels) (most ??= new THREE.Vector4(0, 0, 0, 0)).max(new THREE.Vector4(...levels));
  }
  return most;
}
