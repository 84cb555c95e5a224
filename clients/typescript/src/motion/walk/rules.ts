/** The rules of one step, within one frame. */

import { ORDINARY_FRICTION } from "../block-shape.js";
import { COMMAND_RATE, STEP_SECONDS } from "../command.js";
import { keptVelocity, round, snap, snap3 } from "../exact.js";
import { heightOf } from "../settings.js";
import {
  type Vec3,
  ZERO,
  along,
  equal,
  length,
  level,
  levelLength,
  raised,
  scale,
  withY,
} from "../vector.js";
import { escape } from "./escape.js";
import { WORLD } from "./obstacle.js";
import { GROUND_PROBE, ground, slide, slideUpright, stride } from "./slide.js";
import { type Hit, isFree } from "./space.js";
import { climb, enterMedium, fly, grab, hang, swim } from "./stances.js";
import { SETTLE_SPEED, type Walker, approach, fall, follow, setUpward } from "./walker.js";

/** Even ground without friction has this share of the ordinary grip, or nobody could leave it. */
const LEAST_GRIP = 1 / 24;

/** A bounce slower than this is a landing. */
const LEAST_BOUNCE = 1.5;

/** How far a walker that can't be freed rises in a step. */
const RISE = 1 / 8;

export function advance(walker: Walker, flies: boolean): void {
  const { state, settings } = walker;
  crouch(walker, walker.command.crouch && !flies);
  if (!getOut(walker)) return;
  if (flies) return fly(walker);
  if (state.stance === "hanging" && hang(walker)) return;
  const stance = enterMedium(walker);
  steer(walker);
  jump(walker);
  const wasGrounded = !!state.footing;
  moveLevel(walker);
  const [before, fallSpeed] = [walker.at[1], -walker.velocity[1]];
  const rise = (stance === "swimming" ? swim : stance === "climbing" ? climb : fall)(walker);
  moveUpright(walker, rise, fallSpeed);
  if (state.footing) {
    state.coyote = steps(settings.coyoteSeconds);
    if (stance === "climbing") state.stance = "walking";
  } else if (stance !== "walking") {
    state.coyote = 0;
  } else {
    if (!wasGrounded && state.coyote) state.coyote--;
    if (settings.ledgeGrab) grab(walker, before);
  }
}

function crouch({ state, space, settings, at }: Walker, wants: boolean): void {
  const { radius } = space.size;
  space.size = { radius, height: snap(settings.height) };
  state.crouching = wants || (state.crouching && !isFree(space.touch(at)));
  space.size = { radius, height: snap(heightOf(settings, state.crouching)) };
}

/** Says whether it is free now. If not, it has used this step to rise. */
function getOut(walker: Walker): boolean {
  const { state, space, at } = walker;
  const touch = space.touch(at);
  const { isEmbedded, deepest } = touch;
  const free = isEmbedded || deepest ? escape(space, at, touch) : at;
  if (free) {
    const upward = walker.velocity[1];
    // A floor that overtakes a jump ends it.
    if (deepest && deepest.normal[1] >= space.floorNormal && deepest.velocity[1] >= upward) {
      setUpward(walker, Math.min(upward, 0));
    }
    walker.at = free;
    return true;
  }
  const motion = withY(snap3(scale(walker.wish, walker.settings.walkSpeed * STEP_SECONDS)), RISE);
  walker.at = isEmbedded && space.owner === WORLD ? raised(at, RISE) : slide(space, at, motion, WORLD);
  walker.velocity = state.grip = ZERO;
  walker.holder = space.owner;
  state.footing = undefined;
  state.stance = "walking";
  state.coyote = state.buffer = 0;
  return false;
}

/** Changes the level velocity. */
function steer(walker: Walker): void {
  const { state, settings, wish } = walker;
  const { footing, stance } = state;
  const velocity = level(walker.velocity);
  const upright = walker.command.sprint ? settings.sprintSpeed : settings.walkSpeed;
  const pace = state.crouching ? settings.crouchSpeed : upright;
  let steered: Vec3;
  if (stance === "swimming") {
    steered = approach(velocity, scale(wish, settings.swimSpeed), settings.liquidDrag);
  } else if (footing) {
    const { friction } = walker.space.terrain.shapes.get(footing.id);
    const grip = footing.cell ? Math.max(friction / ORDINARY_FRICTION, LEAST_GRIP) : 1;
    steered = approach(velocity, scale(wish, pace), settings.groundDrag * grip);
  } else if (stance === "climbing") {
    steered = approach(velocity, scale(wish, Math.min(pace, settings.climbSpeed)), settings.groundDrag);
  } else if (equal(wish, ZERO) && settings.airDrag > 0) {
    steered = approach(velocity, ZERO, settings.airDrag);
  } else {
    const dragged = scale(velocity, 1 - settings.airDrag * STEP_SECONDS);
    const pushed = along(dragged, wish, settings.airAcceleration * STEP_SECONDS);
    // Steering turns a fast walker, but can't make it faster.
    const [most, speed] = [Math.max(length(dragged), pace * length(wish)), length(pushed)];
    steered = speed > most ? scale(pushed, most / speed) : pushed;
  }
  walker.velocity = withY(snap3(steered), walker.velocity[1]);
}

function jump(walker: Walker): void {
  const { state, settings, command } = walker;
  const wants = command.jump || state.buffer > 0;
  const isPressed = command.jump && !state.jumpHeld;
  state.buffer = isPressed ? steps(settings.jumpBufferSeconds) : Math.max(state.buffer - 1, 0);
  if (state.stance !== "walking") {
    state.buffer = 0;
  } else if (wants && (state.footing || state.coyote > 0) && settings.jumpSpeed > 0) {
    state.footing = undefined;
    state.coyote = state.buffer = 0;
    let velocity = withY(walker.velocity, Math.max(walker.velocity[1], settings.jumpSpeed));
    if (command.sprint && !state.crouching) {
      // Jump after jump must not add up.
      const room = settings.sprintSpeed + settings.sprintJumpBoost - levelLength(velocity);
      velocity = along(velocity, walker.wish, Math.max(Math.min(room, settings.sprintJumpBoost), 0));
    }
    walker.velocity = keptVelocity(velocity);
  }
}

function moveLevel(walker: Walker): void {
  const { state, space, at } = walker;
  const [x, y, z] = walker.velocity;
  if (!x && !z) return;
  const step = state.footing || state.stance === "swimming" ? snap(walker.settings.stepHeight) : 0;
  const mindsEdges = walker.command.crouch && state.footing && state.stance === "walking";
  // At an edge, it keeps the part of its motion that runs along it.
  for (const velocity of [walker.velocity, [x, y, 0], [0, y, z]] as const) {
    const end = stride(space, at, snap3(scale(level(velocity), STEP_SECONDS)), velocity, step);
    if (!mindsEdges || ground(space, end.at, Math.max(step, GROUND_PROBE))) return follow(walker, end);
  }
  walker.velocity = [0, y, 0];
}

function moveUpright(walker: Walker, rise: number, fallSpeed: number): void {
  const { state, space, at } = walker;
  const mayStay = state.footing && rise <= 0;
  state.footing = undefined;
  const below =
    mayStay && (ground(space, at, GROUND_PROBE) ?? ground(space, at, snap(walker.settings.stepHeight)));
  if (below) return stand(walker, below);
  const hit = slideUpright(space, walker, rise);
  if (!hit) return;
  if (rise > 0) return setUpward(walker, 0);
  // The speed at the moment of impact, part of the way through the step.
  const share = rise < 0 ? Math.min((walker.at[1] - at[1]) / rise, 1) : 0;
  const speed = Math.max(fallSpeed + (-walker.velocity[1] - fallSpeed) * share + hit.velocity[1], 0);
  // Each bounce loses a little more, so that even a perfect one ends.
  const rebound = speed * space.terrain.shapes.get(hit.block?.id ?? 0).bounce - SETTLE_SPEED * 4;
  if (rebound < LEAST_BOUNCE || walker.command.crouch || state.stance !== "walking")
    return stand(walker, hit);
  setUpward(walker, rebound + hit.velocity[1]);
  state.coyote = 2;
}

function stand(walker: Walker, hit: Hit): void {
  const { space } = walker;
  walker.at = hit.at;
  setUpward(walker, 0);
  // With a foot on the ship and one on the shore, it stays with the one that it came from.
  const own = hit.owner !== space.owner && space.sweep(hit.at, [0, -GROUND_PROBE, 0], space.owner);
  const { owner, block } = own && own.normal[1] >= space.floorNormal ? own : hit;
  walker.holder = owner;
  walker.state.footing = { carrier: owner >= 0 ? owner : undefined, cell: block?.cell, id: block?.id ?? 0 };
}

const steps = (seconds: number) => round(seconds * COMMAND_RATE);
