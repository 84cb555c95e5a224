/** From a line of sight to cells, and to the handles that resize a box. */

import type { RayHit } from "worldd-client";
import type { Aim } from "../play/editing";
import { type Box, type Cell, DIRECTIONS, type Direction, compass, distance, perAxis, plus } from "./box";

/** How far the editor's tools point, in blocks. */
export const REACH = 256;

/** A handle's radius as a share of its distance, which keeps its size on the screen the same. */
export const HANDLE_SHARE = 0.014;
/** A click may miss a handle by its radius again. */
const GRIP_SHARE = 2 * HANDLE_SHARE;

export interface Target {
  readonly cell: Cell;
  /** The cell before the side that is pointed at. */
  readonly front: Cell;
}

/** Bulk edits know only the world's cells, so a structure's block stands for the cell that it is in now. */
export function targetOf(hit: RayHit, aim: Aim): Target {
  if (hit.grid) {
    const cellAt = (depth: number) =>
      perAxis((axis) => Math.floor(hit.point[axis] + aim.direction[axis] * depth));
    return { cell: cellAt(0.01), front: cellAt(-0.01) };
  }
  const outwards = perAxis((axis) => (axis === hit.face >> 1 ? (hit.face & 1) * 2 - 1 : 0));
  return { cell: hit.cell, front: plus(hit.cell, outwards) };
}

/** Where the handle of one side of a box floats: half a block off its middle. */
export function handlePoint(box: Box, side: Direction): Cell {
  return perAxis((axis) => {
    const [low, high] = [box.min[axis], box.max[axis] + 1];
    return (low + high + DIRECTIONS[side][axis] * (high - low + 1)) / 2;
  });
}

/** The handle that a line of sight passes most closely, if it is close enough to grip. */
export function handleAt(box: Box, aim: Aim): Direction | undefined {
  let [found, least]: [Direction | undefined, number] = [undefined, GRIP_SHARE];
  for (const side of Object.keys(DIRECTIONS) as Direction[]) {
    const point = handlePoint(box, side);
    const depth = dot(plus(point, aim.origin, -1), aim.direction);
    const miss = distance(point, plus(aim.origin, aim.direction, depth)) / depth;
    if (depth > 0 && miss < least) [found, least] = [side, miss];
  }
  return found;
}

/**
 * How far from `start`, along a direction, a line of sight passes closest. It is undefined if the two are nearly
 * parallel or meet behind the eye, where a twitch of the mouse would mean miles.
 */
export function slideAlong(start: Cell, side: Direction, aim: Aim): number | undefined {
  const [rail, offset] = [DIRECTIONS[side], plus(aim.origin, start, -1)];
  const cosine = dot(rail, aim.direction);
  const sineSquared = 1 - cosine ** 2;
  if (sineSquared < 1e-3) return undefined;
  const slide = (dot(offset, rail) - cosine * dot(offset, aim.direction)) / sineSquared;
  return slide * cosine > dot(offset, aim.direction) ? slide : undefined;
}

/** Where a line of sight meets the level plane at a height, if it does so ahead. */
export function crossing(aim: Aim, height: number): Cell | undefined {
  const depth = (height - aim.origin[1]) / aim.direction[1];
  return depth > 0 && depth < Infinity ? plus(aim.origin, aim.direction, depth) : undefined;
}

/** The step that an arrow key or a page key means, for someone who looks along `view`. */
export function nudgeOf(code: string, view: Cell): Cell | undefined {
  if (code === "PageUp" || code === "PageDown") return DIRECTIONS[code === "PageUp" ? "up" : "down"];
  const quarters = ["ArrowUp", "ArrowRight", "ArrowDown", "ArrowLeft"].indexOf(code);
  return quarters < 0 ? undefined : DIRECTIONS[compass(view, quarters)];
}

function dot(a: Cell, b: Cell): number {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
