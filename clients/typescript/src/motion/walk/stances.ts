/** Ladders, liquids, ledges and flight. */

import { STEP_SECONDS } from "../command.js";
import { snap, snap3 } from "../exact.js";
import type { Stance } from "../state.js";
import { type Vec3, ZERO, add, dot, length, level, raised, scale, unit, withY } from "../vector.js";
import { type Owner, WORLD } from "./obstacle.js";
import { gripDirection, gripOf } from "./ride.js";
import { GROUND_PROBE, ground, slide, slideUpright, stride } from "./slide.js";
import { type Hit, isFree } from "./space.js";
import { type Walker, approach, fall, follow, setUpward } from "./walker.js";

/** The share of its height that a liquid must reach for a walker to swim. */
const WAIST = 0.4;

/** The highest bank that a swimmer climbs, counted from its waist. It allows for floating a little below the surface. */
export const BANK = 1.125;

/** How far above a bank or a ledge a walker throws itself, to have time to move over it. */
const CLEARANCE = 0.25;

/** How far into a wall the hands feel for a ledge. */
const HAND_REACH = 0.125;

/** Takes to a ladder or a liquid if it is in one, and else to its feet. */
export function enterMedium(walker: Walker): Stance {
  const { state, space, at } = walker;
  // A wide walker's middle can't reach the ladder's cell.
  const lean = scale(walker.wish, Math.max(space.size.radius - 0.5, 0));
  const ladderAt = (height: number) => space.find(add(at, snap3(withY(lean, height))), (it) => it.climbable);
  const ladder = ladderAt(0) ?? ladderAt(space.size.height * WAIST);
  walker.holder = ladder ?? liquid(walker, waist(walker));
  return (state.stance =
    ladder !== undefined ? "climbing" : walker.holder !== undefined ? "swimming" : "walking");
}

/** Sets the upward speed on a ladder, and gives the rise. */
export function climb(walker: Walker): number {
  const { jump, crouch } = walker.command;
  const speed = snap(walker.settings.climbSpeed);
  if (walker.velocity[1] > speed) return fall(walker);
  return riseAt(walker, jump || pressesOn(walker) ? speed : crouch ? 0 : -speed);
}

/** Sets the upward speed in a liquid, and gives the rise. */
export function swim(walker: Walker): number {
  const { settings, space, command, at } = walker;
  const wanted =
    command.jump || command.crouch ? upwardWish(walker) * settings.swimSpeed : -settings.sinkSpeed;
  let speed = approach(walker.velocity, [0, wanted, 0], settings.liquidDrag)[1];
  const isRising = speed > 0 && speed <= snap(settings.swimSpeed);
  // It floats, and does not bob in and out.
  if (isRising && liquid(walker, waist(walker) + snap(speed * STEP_SECONDS)) === undefined) speed = 0;
  if (pressesOn(walker) && liquid(walker, space.size.height) === undefined) {
    const ahead = snap3(scale(unit(walker.wish)!, HAND_REACH));
    const bank = stride(space, at, ahead, ZERO, waist(walker) + BANK).at[1] - at[1];
    if (bank > 0) speed = Math.max(speed, speedToClear(walker, bank));
  }
  return riseAt(walker, speed);
}

/** Catches a ledge that the top of its head has passed in falling from `before`. */
export function grab(walker: Walker, before: number): void {
  const { state, space, at } = walker;
  const drop = before - at[1];
  if (!pressesOn(walker) || drop < 0) return;
  const grip = gripOf(scale(walker.wall!.normal, -1));
  const found = ledge(walker, grip, before, drop);
  if (!found) return;
  walker.at = slide(space, at, [0, Math.min(Math.max(found.at[1] - space.size.height - at[1], 0), drop), 0]);
  walker.velocity = ZERO;
  walker.holder = found.owner;
  state.stance = "hanging";
  state.grip = grip;
  state.coyote = state.buffer = 0;
}

/** Says whether it still hangs. */
export function hang(walker: Walker): boolean {
  const { state, command } = walker;
  const letsGo = command.crouch || dot(walker.wish, gripDirection(state.grip)) < -0.25;
  const holds = walker.settings.ledgeGrab && !letsGo;
  const found = holds && ledge(walker, state.grip, walker.at[1] + GROUND_PROBE, 2 * GROUND_PROBE);
  if (found && !command.jump) {
    walker.velocity = ZERO;
    walker.holder = found.owner;
    return true;
  }
  if (found) setUpward(walker, speedToClear(walker, walker.space.size.height));
  state.grip = ZERO;
  return false;
}

export function fly(walker: Walker): void {
  const motion = steerFlight(walker);
  follow(walker, stride(walker.space, walker.at, level(motion), walker.velocity, 0));
  if (motion[1] && slideUpright(walker.space, walker, motion[1])) setUpward(walker, 0);
}

/** Sets the velocity in flight, and gives the motion. */
export function steerFlight(walker: Walker): Vec3 {
  const { state, settings } = walker;
  const speed = settings.flySpeed * (walker.command.sprint ? 2 : 1);
  state.stance = "flying";
  state.footing = undefined;
  state.grip = ZERO;
  state.coyote = state.buffer = 0;
  const wanted = scale(withY(walker.wish, upwardWish(walker)), speed);
  walker.velocity = approach(walker.velocity, wanted, settings.groundDrag);
  return snap3(scale(walker.velocity, STEP_SECONDS));
}

function riseAt(walker: Walker, speed: number): number {
  setUpward(walker, speed);
  return snap(speed * STEP_SECONDS);
}

const upwardWish = ({ command }: Walker) => +command.jump - +command.crouch;

/** Whether it moves against a wall without crouching. */
const pressesOn = ({ wall, wish, command }: Walker) =>
  !!wall && !command.crouch && dot(wall.normal, wish) < -0.25 * length(wish);

const waist = ({ settings }: Walker) => snap(settings.height * WAIST);

const speedToClear = ({ settings }: Walker, height: number) =>
  snap(Math.sqrt(2 * settings.gravity * (height + CLEARANCE)));

/** Whose liquid is at a height above the feet. */
function liquid({ space, at, hasHull }: Walker, height: number): Owner | undefined {
  const owner = space.find(raised(at, height), ({ depth }, y) => y < depth);
  // The sea's blocks reach into a ship's hold, which is dry all the same.
  return owner === WORLD && hasHull && space.isOverOwn(at, 0) ? undefined : owner;
}

/** A ledge with room to stand on, level with the top of its head as its feet go from `feet` down by `drop`. */
function ledge({ space, at }: Walker, grip: Vec3, feet: number, drop: number): Hit | undefined {
  const hands = withY(add(at, snap3(scale(gripDirection(grip), HAND_REACH))), feet + space.size.height);
  return isFree(space.touch(hands)) ? ground(space, hands, drop) : undefined;
}
