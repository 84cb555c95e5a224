/** What stops a walker, apart from the world's blocks. */

import type { Collider } from "./collider.js";
import { type Quat, type Vec3, ZERO, add, cross, largest, sub, unitRotation } from "./vector.js";

/** A body or another character, as it is at the time of a step. All its vectors are in the world's frame. */
export interface Solid {
  /** Its node. */
  readonly id: number;
  readonly position: Vec3;
  readonly rotation: Quat;
  /** The velocity of its origin. */
  readonly velocity: Vec3;
  /** Its axis of turning times its speed, in radians a second. */
  readonly spin: Vec3;
  readonly form: Form;
}

/** The shape of a solid. */
export type Form =
  | Collider
  /** A structure, which gives 0 where it has no chunk. */
  | { readonly kind: "blocks"; readonly block: (x: number, y: number, z: number) => number }
  /** An upright walker with its feet at the origin. It stops only those with `blocksCharacters`, and carries none. */
  | { readonly kind: "character"; readonly width: number; readonly height: number };

/** The solids around one walker, which must not be among them itself. */
export interface Solids {
  /** At least those that touch a box of the world, each once: bodies by rising id, and then characters. */
  near(min: Vec3, max: Vec3): Iterable<Solid>;
  /** A body by its id. */
  get(id: number): Solid | undefined;
}

export const NO_SOLIDS: Solids = { near: () => [], get: () => undefined };

/** Whether its place is finite, and its rotation is one. */
export const isPlaced = (solid: Solid) =>
  largest(solid.position) < Infinity && !!unitRotation(solid.rotation);

/** The velocity of a solid's part at a point of the world. */
export function velocityAt(solid: Solid, point: Vec3): Vec3 {
  const velocity = add(solid.velocity, cross(solid.spin, sub(point, solid.position)));
  return largest(velocity) < Infinity ? velocity : ZERO;
}
