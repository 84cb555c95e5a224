/** Boarding a carrier, moving with it, and leaving it. */

import { keptVelocity, round, turnedBy, within, wrapped } from "../exact.js";
import { type Solid, type Solids, velocityAt } from "../solid.js";
import type { Fields, Ride } from "../state.js";
import type { Terrain } from "../terrain.js";
import { SOUTH, type Vec3, add, equal, largest, raised, rotate, sub, vector } from "../vector.js";
import { escape } from "./escape.js";
import { type Frame, frameOf, levelled, pointFromWorld, tilted, toWorld, vectorFromWorld } from "./frame.js";
import { SKIN, type Size } from "./piece.js";
import { slide } from "./slide.js";
import { Space } from "./space.js";

/** A carrier that has moved farther than this since the last step was teleported, and takes its riders past any wall. */
const MAX_CARRY = 8;

export const feetOf = ({ ride, position }: Readonly<Fields>) => ride?.position ?? position;

export const worldVelocity = ({ ride, velocity }: Readonly<Fields>) =>
  ride ? add(turnedBy(velocity, ride.heading), ride.velocity) : velocity;

/** Brings a rider to where its carrier is now, as far as the world's blocks allow. Gives the frame, if it still rides. */
export function carry(state: Fields, size: Size, terrain: Terrain, solids: Solids): Frame | undefined {
  const { ride } = state;
  const frame = ride && frameOf(solids.get(ride.carrier), ride.bySide);
  if (frame) {
    const world = new Space(terrain, size);
    const [from, to] = [ride.position, toWorld(frame, levelled(frame, state.position))];
    let reached = to;
    if (!equal(from, to) && largest(sub(to, from)) <= MAX_CARRY) {
      // Rounding may have left it a hair inside a block, which would then not stop it.
      const touch = world.touch(from);
      const start = (touch.isEmbedded && escape(world, from, touch)) || from;
      reached = slide(world, start, sub(to, start));
    }
    if (!equal(reached, to)) state.position = tilted(frame, pointFromWorld(frame, reached));
    state.ride = rideAt(frame, ride.bySide, reached);
    // Only in the world's own frame can it always get out of the world's blocks.
    world.size = { radius: size.radius - SKIN, height: size.height - 2 * SKIN };
    if (!world.touch(raised(reached, SKIN)).isEmbedded) return frame;
  }
  leave(state);
  return undefined;
}

/** Puts a walker that is in the world's frame into a body's. */
export function board(state: Fields, solid: Solid): void {
  const bySide = Math.abs(rotate(solid.rotation, SOUTH)[1]) > 0.7;
  const frame = frameOf(solid, bySide);
  if (!frame) return;
  state.ride = rideAt(frame, bySide, state.position);
  state.position = tilted(frame, pointFromWorld(frame, state.position));
  state.velocity = keptVelocity(vectorFromWorld(frame, sub(state.velocity, state.ride.velocity)));
  turn(state, -frame.heading);
}

/** Puts a walker into the world's frame, with its carrier's speed. */
export function leave(state: Fields): void {
  const { ride } = state;
  if (!ride) return;
  state.position = ride.position;
  state.velocity = keptVelocity(worldVelocity(state));
  state.ride = state.footing = undefined;
  turn(state, ride.heading);
}

/** What a rider at a point of the world keeps of its carrier. */
export function rideAt({ solid, heading, skew }: Frame, bySide: boolean, position: Vec3): Ride {
  return {
    carrier: solid.id,
    bySide,
    position,
    velocity: keptVelocity(velocityAt(solid, position)),
    heading,
    skew,
  };
}

/** A level direction, as a state keeps it. */
export const gripOf = (way: Vec3) =>
  vector((axis) => (axis === 1 ? 0 : within(round(way[axis] * 127), -127, 127)));

export const gripDirection = (grip: Vec3) => vector((axis) => grip[axis] / 127);

function turn(state: Fields, angle: number): void {
  state.turn = wrapped(state.turn + angle);
  state.grip = gripOf(turnedBy(gripDirection(state.grip), angle));
}
