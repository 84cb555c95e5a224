/** What the rules of one step work on. */

import { type Controls, STEP_SECONDS } from "../command.js";
import { snap, snap3 } from "../exact.js";
import type { WalkSettings } from "../settings.js";
import type { Fields } from "../state.js";
import { type Vec3, vector, withY } from "../vector.js";
import type { Owner } from "./obstacle.js";
import type { Stride } from "./slide.js";
import type { Space } from "./space.js";

/** A velocity that is this near to the wanted one becomes it, so that a walker comes exactly to rest. */
export const SETTLE_SPEED = 1 / 16;

/** A walker within one frame. */
export interface Walker {
  /** Its `position` and `velocity` are stale during the step. */
  readonly state: Fields;
  readonly space: Space;
  readonly settings: WalkSettings;
  /** Only the buttons are read. */
  readonly command: Controls;
  /** Where it wants to go. It is level, and at most 1 long. */
  readonly wish: Vec3;
  /** Whether its carrier is made of blocks. */
  readonly hasHull: boolean;
  /** The feet. */
  at: Vec3;
  velocity: Vec3;
  /** What it stands on, hangs from, climbs or swims in. */
  holder?: Owner;
  wall?: Stride["wall"];
}

/** A velocity after a step of drag towards another. */
export function approach(velocity: Vec3, wanted: Vec3, drag: number): Vec3 {
  const share = Math.max(1 - drag * STEP_SECONDS, 0);
  return snap3(
    vector((axis) => {
      const left = (velocity[axis] - wanted[axis]) * share;
      return wanted[axis] + (Math.abs(left) < SETTLE_SPEED ? 0 : left);
    }),
  );
}

/** Applies gravity, and gives the rise that goes with it. */
export function fall(walker: Walker): number {
  const { gravity, terminalSpeed } = walker.settings;
  const before = Math.max(walker.velocity[1], -terminalSpeed);
  const after = snap(Math.max(before - gravity * STEP_SECONDS, -terminalSpeed));
  setUpward(walker, after);
  return snap((before + after) * (STEP_SECONDS / 2));
}

export function setUpward(walker: Walker, speed: number): void {
  walker.velocity = withY(walker.velocity, speed);
}

export function follow(walker: Walker, { at, velocity, wall }: Stride): void {
  walker.at = at;
  walker.velocity = velocity;
  walker.wall = wall;
}
