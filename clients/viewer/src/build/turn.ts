/** The eight ways to turn a build that keep it upright, with the arithmetic of the server's `paste`. */

import type { Object3D } from "three";
import { type Box, type Cell, boxAt, perAxis, sizeOf } from "./box";

/** A swap of east and west, or none, and then quarter turns, clockwise as seen from above. */
export interface Turn {
  readonly mirrored: boolean;
  readonly quarters: number;
}

export const NO_TURN: Turn = { mirrored: false, quarters: 0 };

/** The turn that first does `turn`, and then some more quarters. */
export function thenRotate(turn: Turn, quarters: number): Turn {
  return { mirrored: turn.mirrored, quarters: (turn.quarters + quarters) & 3 };
}

/** The turn that first does `turn`, and then mirrors along an axis of the world. */
export function thenMirror(turn: Turn, axis: "x" | "z"): Turn {
  return { mirrored: !turn.mirrored, quarters: ((axis === "z" ? 2 : 0) - turn.quarters) & 3 };
}

/** Where a point lies after a turn about the origin. */
export function turnPoint(turn: Turn, [east, y, z]: Cell): Cell {
  const x = turn.mirrored ? -east : east;
  const turned = [x, z, -x, -z];
  return perAxis((axis) => (axis === 1 ? y : turned[(axis / 2 - turn.quarters) & 3]!));
}

/** Turns an object about its origin. It is scaled before it is rotated, just as a paste is mirrored first. */
export function turnObject(object: Object3D, turn: Turn): void {
  object.scale.x = turn.mirrored ? -1 : 1;
  object.rotation.y = (-turn.quarters * Math.PI) / 2;
}

/** The box that a turned one fills, with its low corner at `at`. */
export function turnedBox(box: Box, turn: Turn, at: Cell = box.min): Box {
  const [x, y, z] = sizeOf(box);
  return boxAt(at, turn.quarters % 2 ? [z, y, x] : [x, y, z]);
}

/** Where the lowest corner of a box's volume ends up, when the box is turned and put at `at`. */
export function pivot(box: Box, turn: Turn, at: Cell): Cell {
  const diagonal = turnPoint(turn, sizeOf(box));
  return perAxis((axis) => at[axis] - Math.min(diagonal[axis], 0));
}

/** The low corner at which a turned box stands with the middle of its floor in a cell. */
export function standingOn(box: Box, turn: Turn, cell: Cell): Cell {
  const size = sizeOf(turnedBox(box, turn));
  return perAxis((axis) => cell[axis] - (axis === 1 ? 0 : Math.floor(size[axis] / 2)));
}

/** The fields of a `paste` op that make this turn. */
export function pasteFields(turn: Turn): { rotate: number; mirror?: "x" } {
  return { rotate: turn.quarters * 90, ...(turn.mirrored && { mirror: "x" }) };
}
