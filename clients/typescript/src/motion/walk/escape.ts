/** Getting out of blocks and bodies. */

import { GRAIN, snap, snap3 } from "../exact.js";
import { DOWN, EAST, UP, type Vec3, add, dot, largest, level, scale, sub, unit } from "../vector.js";
import { WORLD } from "./obstacle.js";
import { SKIN } from "./piece.js";
import { slide } from "./slide.js";
import { type Space, type Touch, isFree } from "./space.js";

/** How far beyond its own radius a walker is moved to free it, in blocks. */
export const ESCAPE_REACH = 1;

/** The distances at which each direction is tried. */
const RINGS = 8;

// prettier-ignore
const SIDES: Vec3[] = [[1, 0, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1], [1, 0, 1], [1, 0, -1], [-1, 0, 1], [-1, 0, -1]];

/**
 * The nearest free place for a walker that touches something, if there is one in reach.
 * The way there crosses nothing that it is not already inside.
 */
export function escape(space: Space, at: Vec3, touch: Touch): Vec3 | undefined {
  const reach = space.size.radius + ESCAPE_REACH;
  let [eased, now] = [at, touch];
  for (let tries = 0; tries < 4 && !now.isEmbedded && now.deepest && now.deepest.width > -reach; tries++) {
    eased = slide(space, eased, snap3(scale(now.deepest.normal, SKIN - now.deepest.width)));
    now = space.touch(eased);
  }
  // In a space too tight for its skin, it stays where it is.
  if (isFree(touch) && now.deepest) return at;
  if (isFree(now) && largest(sub(eased, at)) <= reach) return eased;
  const aside = (touch.deepest && unit(level(touch.deepest.normal))) ?? EAST;
  let found = search(space, at, reach, aside);
  const { obstacles } = space;
  if (!found && touch.isEmbedded && space.owner === WORLD && obstacles.length) {
    // It is better inside a body than inside the world's blocks.
    space.obstacles = [];
    found = search(space, at, reach, aside);
    space.obstacles = obstacles;
  }
  return found;
}

function search(space: Space, at: Vec3, reach: number, aside: Vec3): Vec3 | undefined {
  const ways = [UP, ...SIDES, aside, DOWN].map((way) => {
    // Any farther down, and it could pass through a floor that its legs are in.
    const most = way === DOWN ? snap(Math.min(reach, space.size.height / 2)) : reach;
    const hit = space.sweep(at, snap3(scale(way, most)));
    return { way, limit: hit ? snap(dot(sub(hit.at, at), way) / dot(way, way)) : most };
  });
  const ring = (index: number) => snap((reach * index) / RINGS);
  for (let index = 0; index < RINGS; index++) {
    let best: Vec3 | undefined;
    for (const { way, limit } of ways) {
      const isClear = (far: number) => space.isClear(add(at, snap3(scale(way, far))));
      let [inside, free] = [ring(index), Math.min(ring(index + 1), limit)];
      if (limit <= inside || !isClear(free)) continue;
      while (free - inside > GRAIN) {
        const middle = snap((inside + free) / 2);
        if (isClear(middle)) free = middle;
        else inside = middle;
      }
      const shift = snap3(scale(way, free));
      if (!best || dot(shift, shift) < dot(best, best)) best = shift;
    }
    if (best) return add(at, best);
  }
  return undefined;
}
