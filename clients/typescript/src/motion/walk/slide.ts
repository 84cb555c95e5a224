/** Moving along what is in the way. */

import { GRAIN, snap, snap3 } from "../exact.js";
import { DOWN, type Vec3, ZERO } from "../vector.js";
import {
  add,
  along,
  cross,
  dot,
  equal,
  length,
  level,
  levelLength,
  scale,
  sub,
  unit,
  withY,
} from "../vector.js";
import type { Owner } from "./obstacle.js";
import type { Hit, Space } from "./space.js";

/** How far below its feet the ground of a standing walker is looked for first. */
export const GROUND_PROBE = 1 / 64;

/** The most surfaces that one motion slides along. */
const SLIDES = 4;

/** Feet and their velocity, which a motion changes. */
export interface Moving {
  at: Vec3;
  velocity: Vec3;
}

/** The end of a level motion. */
export interface Stride extends Moving {
  /** The first wall that it met, or the first other body if it met one. Its normal is level. */
  wall?: { readonly normal: Vec3; readonly isOtherBody: boolean };
  /** The least height that may clear one of the walls. */
  lowestTop: number;
  /** How far a wall leans away for each block of height. */
  lean: Vec3;
}

/** Moves level, up slopes, and up steps of at most `step`. */
export function stride(space: Space, from: Vec3, motion: Vec3, velocity: Vec3, step: number): Stride {
  const reach = from[1] + step;
  const flat = slideLevel(space, from, motion, velocity, reach);
  const progress = ({ at }: Stride) => dot(sub(at, from), motion);
  let [best, height, wanted] = [flat, from[1], flat.lowestTop];
  // It rises only as far as each wall needs, so that a low step under a low ceiling can be taken.
  for (let tries = 0; tries < SLIDES && wanted > height && wanted <= reach; tries++) {
    height = wanted;
    let raised = slide(space, from, [0, height - from[1], 0]);
    raised = slide(space, raised, [0, height - raised[1], 0]);
    // The top of a leaning side lies farther off than its foot, or else it has turned the rise backwards.
    const ahead = add(add(motion, level(sub(from, raised))), snap3(scale(flat.lean, height - from[1])));
    const over = slideLevel(space, raised, ahead, velocity, reach);
    wanted = over.lowestTop;
    const floor = space.sweep(over.at, [0, from[1] - over.at[1], 0]);
    over.at = floor?.at ?? withY(over.at, from[1]);
    const canStand = !floor || floor.normal[1] >= space.floorNormal;
    if (canStand && progress(over) > progress(best) + GRAIN * length(motion)) best = over;
  }
  return best;
}

/** Moves up or down, and along what is too steep to stop it. Gives the floor or ceiling that it ends against. */
export function slideUpright(space: Space, moving: Moving, rise: number): Hit | undefined {
  let rest: Vec3 = [0, rise, 0];
  let last: Vec3 | undefined;
  for (let tries = 0; tries < SLIDES; tries++) {
    const hit = space.sweep(moving.at, rest);
    if (!hit) {
      moving.at = add(moving.at, rest);
      break;
    }
    const { at, normal } = hit;
    rest = clipped(sub(rest, sub(at, moving.at)), normal);
    moving.at = at;
    if (normal[1] * Math.sign(rise) <= -space.floorNormal || (rise < 0 && isWedged(space, hit))) return hit;
    moving.velocity = clipped(moving.velocity, normal);
    const crease = last && dot(rest, last) < 0 && unit(cross(last, normal));
    rest = snap3(crease ? scale(crease, dot(rest, crease)) : rest);
    last = normal;
  }
  return undefined;
}

/** Moves in any direction, along all or only one owner's obstacles. */
export function slide(space: Space, at: Vec3, rest: Vec3, only?: Owner): Vec3 {
  for (let tries = 0; tries < SLIDES && !equal(rest, ZERO); tries++) {
    const hit = space.sweep(at, rest, only);
    if (!hit) return add(at, rest);
    rest = snap3(clipped(sub(rest, sub(hit.at, at)), hit.normal));
    at = hit.at;
  }
  return at;
}

/** What it could stand on, at most `depth` below. */
export const ground = (space: Space, at: Vec3, depth: number) =>
  slideUpright(space, { at, velocity: ZERO }, -depth);

/** Whether other steep sides keep it from sliding down the one that it has hit. It can stand and jump there. */
function isWedged(space: Space, { at, normal }: Hit): boolean {
  const steepSide = (way: Vec3) => {
    const next = space.sweep(at, snap3(scale(unit(way) ?? ZERO, GROUND_PROBE)))?.normal;
    return next && next[1] < space.floorNormal && next;
  };
  const second = steepSide(clipped(DOWN, normal));
  const crease = second && unit(cross(normal, second));
  return !!crease && (levelLength(crease) >= space.floorNormal || !!steepSide(scale(crease, -crease[1])));
}

/** `reach` is the highest that a step could take the feet. */
function slideLevel(space: Space, at: Vec3, rest: Vec3, velocity: Vec3, reach: number): Stride {
  const end: Stride = { at, velocity, lowestTop: Infinity, lean: ZERO };
  let last = ZERO;
  for (let tries = 0; tries < SLIDES && (rest[0] || rest[2]); tries++) {
    const hit = space.sweep(end.at, rest);
    if (!hit) {
      end.at = add(end.at, rest);
      break;
    }
    rest = level(sub(rest, sub(hit.at, end.at)));
    end.at = hit.at;
    const slope = hit.normal[1];
    if (slope >= space.floorNormal) {
      rest = withY(rest, snap(Math.max(-dot(rest, hit.normal) / slope, 0)) + GRAIN);
      continue;
    }
    const normal = unit(level(hit.normal));
    // A slope or a ceiling that has no side to slide along.
    if (!normal) break;
    // It keeps up with a body that gives way.
    const lost = Math.max(Math.min(dot(hit.velocity, normal), 0) - dot(end.velocity, normal), 0);
    end.velocity = along(end.velocity, normal, lost);
    if (slope > 0) end.lean = scale(normal, -slope / Math.max(levelLength(hit.normal), 0.5));
    end.lowestTop = Math.min(end.lowestTop, hit.top, hit.isAligned ? Infinity : reach);
    const isOtherBody = hit.owner >= 0 && hit.owner !== space.owner;
    if (!end.wall || (isOtherBody && !end.wall.isOtherBody)) end.wall = { normal, isOtherBody };
    rest = snap3(clipped(rest, normal));
    if (dot(last, normal) < 0 && dot(rest, last) < 0) {
      // In a sharp corner each wall would turn it into the other.
      end.velocity = [0, velocity[1], 0];
      break;
    }
    last = normal;
  }
  return end;
}

/** A vector without the part that goes into a surface. */
const clipped = (vector: Vec3, normal: Vec3) => along(vector, normal, -Math.min(dot(vector, normal), 0));
