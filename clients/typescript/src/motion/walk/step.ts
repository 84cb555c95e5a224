/**
 * The walking controller.
 *
 * A step runs in one frame: the world's, or a carrier's. `space` answers what is where, `slide` and `escape` move
 * through it, `rules` and `stances` hold the rules, and `ride` changes frames between steps.
 */

import { type Controls, STEP_SECONDS, controlsOf } from "../command.js";
import { keptPosition, keptVelocity, snap, turnedBy, within, wrapped } from "../exact.js";
import { type WalkSettings, heightOf } from "../settings.js";
import type { Solid, Solids } from "../solid.js";
import { type Fields, WalkState, agree } from "../state.js";
import { CEILING, NOT_LOADED, type Terrain, WORLD_BORDER } from "../terrain.js";
import { type Box, type Vec3, ZERO } from "../vector.js";
import {
  add,
  dot,
  equal,
  grown,
  isUpright,
  length,
  levelLength,
  scale,
  sub,
  vector,
  withY,
} from "../vector.js";
import { ESCAPE_REACH } from "./escape.js";
import { levelled, tilted, toWorld } from "./frame.js";
import { WORLD } from "./obstacle.js";
import { boxAt } from "./piece.js";
import { board, carry, feetOf, leave, rideAt } from "./ride.js";
import { advance } from "./rules.js";
import { Space } from "./space.js";
import { BANK, steerFlight } from "./stances.js";
import type { Walker } from "./walker.js";

/** How far beside its carrier a rider in the air may be and stay aboard, in blocks. */
const ABOARD_MARGIN = 1;

/** A carrier that tumbles faster than this, in radians a second, does not whirl a rider in the air about. */
const MAX_TUMBLE = 1.5;

/** How far a walker outside the border moves back in a step. One leap could end where nothing is loaded. */
const RETURN = 0.5;

/** The state after a packed command, which is 1/60 s, or none if that needs a chunk which is not loaded. */
export function step(
  state: WalkState,
  command: number,
  settings: WalkSettings,
  terrain: Terrain,
  solids: Solids,
): WalkState | undefined {
  try {
    return new WalkState(stepped(state.fields, controlsOf(command), settings, terrain, solids));
  } catch (error) {
    if (error === NOT_LOADED) return undefined;
    throw error;
  }
}

function stepped(
  before: Readonly<Fields>,
  command: Controls,
  settings: WalkSettings,
  { block, shapes, border = WORLD_BORDER }: Terrain,
  solids: Solids,
): Fields {
  const state = { ...before };
  const size = { radius: snap(settings.width / 2), height: snap(heightOf(settings, state.crouching)) };
  const terrain = { block, shapes, border: snap(within(border, size.radius, WORLD_BORDER)) };
  const flies = settings.mode !== "walk" || (command.fly && settings.mayFly);
  if (flies) leave(state);
  const frame = carry(state, size, terrain, solids);
  const [wish, feet] = [aim(state, command), feetOf(state)];

  const space = new Space(terrain, size);
  space.floorNormal = 1 / Math.sqrt(1 + settings.maxSlope * settings.maxSlope);
  if (frame) space.ride(frame, feet);
  if (settings.mode !== "no_clip") {
    const { min, max } = reach(state, settings);
    for (const solid of solids.near(min, max)) {
      if (solid.form.kind !== "character" || settings.blocksCharacters) space.add(solid, feet, frame);
    }
  }
  const start = frame ? levelled(frame, state.position) : feet;
  const hasHull = frame?.solid.form.kind === "blocks";
  const walker: Walker = {
    state,
    space,
    settings,
    command,
    wish,
    hasHull,
    at: start,
    velocity: state.velocity,
  };
  const back = frame ? ZERO : wayInside(space, feet);
  if (!equal(back, ZERO)) {
    walker.at = vector((axis) => feet[axis] + within(back[axis], -RETURN, RETURN));
    walker.velocity = ZERO;
    state.footing = undefined;
    space.touch(walker.at);
  } else if (settings.mode === "no_clip") {
    passThrough(walker);
  } else {
    advance(walker, flies);
  }

  const { at } = walker;
  state.velocity = keptVelocity(walker.velocity);
  if (!frame) {
    state.position = keptPosition(at);
  } else if (!equal(at, start)) {
    // Only if it has moved: turning a point to and fro would make a rider creep.
    state.position = tilted(frame, at);
    state.ride = rideAt(frame, state.ride!.bySide, toWorld(frame, levelled(frame, state.position)));
  }
  const holder =
    walker.holder ??
    (frame && isSteady(frame.solid) && space.isOverOwn(at, ABOARD_MARGIN) ? space.owner : WORLD);
  const carrier = holder >= 0 ? holder : undefined;
  if (carrier !== state.ride?.carrier)
    changeCarrier(state, carrier === undefined ? carrier : solids.get(carrier));
  state.jumpHeld = command.jump;
  // After an idle command, a walker is at rest if it has done nothing but look.
  const isIdle = !(command.right || command.forward || command.jump || command.crouch || command.fly);
  const { yaw, pitch, turn } = state;
  state.atRest = isIdle && agree(state, { ...before, yaw, pitch, turn });
  return state;
}

/** Turns the walker by a command, and gives the direction in which that wants to go. */
function aim(state: Fields, { right, forward, yaw, pitch, absolute }: Controls): Vec3 {
  state.yaw = yaw;
  state.pitch = pitch;
  if (absolute) state.turn = wrapped(-(state.ride?.heading ?? 0));
  const stick: Vec3 = [right, 0, -forward];
  return turnedBy(scale(stick, 1 / (dot(stick, stick) > 127 * 127 ? length(stick) : 127)), yaw + state.turn);
}

/** A box of the world that holds all that a step can touch or feel for. */
function reach(state: Fields, settings: WalkSettings): Box {
  const { walkSpeed, sprintSpeed, sprintJumpBoost, crouchSpeed, jumpSpeed, flySpeed } = settings;
  const own = Math.max(sprintSpeed + sprintJumpBoost, walkSpeed, crouchSpeed, jumpSpeed, 2 * flySpeed);
  const speed = state.velocity.reduce((sum, axis) => sum + Math.abs(axis), 0) + own;
  // A whole width, since it may be turned against the world's axes and may have to be freed.
  const size = { radius: settings.width * 1.25, height: settings.height * 2 + BANK };
  return grown(
    boxAt(size, feetOf(state)),
    Math.max(ESCAPE_REACH, settings.stepHeight) + speed * STEP_SECONDS,
  );
}

/** The motion that would bring a walker within the border. */
function wayInside({ terrain, size }: Space, feet: Vec3): Vec3 {
  const side = terrain.border! - size.radius;
  const [x, y, z] = feet;
  return sub([within(x, -side, side), Math.min(y, CEILING - size.height), within(z, -side, side)], feet);
}

function passThrough(walker: Walker): void {
  walker.state.crouching = false;
  const end = add(walker.at, steerFlight(walker));
  const back = wayInside(walker.space, end);
  walker.at = add(end, back);
  walker.velocity = vector((axis) => (back[axis] ? 0 : walker.velocity[axis]));
  // Nothing stops it, but the place must be loaded.
  walker.space.touch(walker.at);
}

const isSteady = ({ rotation, spin }: Solid) => isUpright(rotation) || levelLength(spin) < MAX_TUMBLE;

function changeCarrier(state: Fields, to: Solid | undefined): void {
  const { footing } = state;
  leave(state);
  if (to) board(state, to);
  state.footing = footing?.carrier === state.ride?.carrier ? footing : undefined;
  if (state.footing) state.velocity = withY(state.velocity, 0);
}
