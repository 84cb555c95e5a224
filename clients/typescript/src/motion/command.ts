/** What a walker is told to do. */

import { QUARTER_TURN, angle, pitchAngle, radians, round, within, wrapped } from "./exact.js";
import type { Vec3 } from "./vector.js";

/** Commands in a second, whatever the tick rate. */
export const COMMAND_RATE = 60;

/** The length of a step. */
export const STEP_SECONDS = 1 / COMMAND_RATE;

/** What a player does for 1/60 of a second. What is left out, or is not finite, is 0 or false. */
export interface WalkCommand {
  /** How hard they move to their right, from -1 to 1. */
  right?: number;
  /** How hard they move ahead, from -1 to 1. A diagonal is no faster than a straight line. */
  forward?: number;
  /** Where they face, in radians anticlockwise from north. The body adds its `yawOffset`. */
  yaw?: number;
  /** How far above the horizon they look, in radians. */
  pitch?: number;
  /** Jumps; or climbs, swims or flies up. */
  jump?: boolean;
  /** Runs. */
  sprint?: boolean;
  /** Crouches; or holds on to a ladder, lets go of a ledge, or swims or flies down. */
  crouch?: boolean;
  /** Flies for as long as this is set, if the player may. */
  fly?: boolean;
  /** Whether `yaw` is the world's, whatever carriers have done. This sets the offset back to zero. */
  absolute?: boolean;
}

/** Faces a direction of the world and walks that way. With none, or one straight up or down, it stands. */
export function toward([x, y, z]: Vec3): WalkCommand {
  return Number.isFinite(x + y + z) && (x || z)
    ? { yaw: Math.atan2(-x, -z), forward: 1, absolute: true }
    : {};
}

/** Whether a command does nothing but look. */
export const isIdle = ({ right, forward, jump, crouch, fly }: WalkCommand) =>
  !(stick(right) || stick(forward) || jump || crouch || fly);

/** A command as it travels: a whole number under 2^53. */
export function packCommand(command: WalkCommand): number {
  const low = (angle(command.yaw ?? 0) & 0xffff) | (pitchAngle(command.pitch ?? 0) << 16);
  let high = (stick(command.right) & 0xff) | ((stick(command.forward) & 0xff) << 8);
  BUTTONS.forEach((button, index) => (high |= command[button] ? 0x10000 << index : 0));
  return high * 2 ** 32 + (low >>> 0);
}

/** The command that any packed one stands for. */
export function unpackCommand(packed: number): Required<WalkCommand> {
  const it = controlsOf(packed);
  const [yaw, pitch] = [radians(it.yaw), radians(it.pitch)];
  return { ...it, right: it.right / 127, forward: it.forward / 127, yaw, pitch };
}

/** A command in the units that it travels in: 127ths, and 65,536ths of a turn. */
export type Controls = Required<WalkCommand>;

export function controlsOf(packed: number): Controls {
  const high = Math.floor(packed / 2 ** 32);
  return {
    right: Math.max((high << 24) >> 24, -127),
    forward: Math.max((high << 16) >> 24, -127),
    yaw: wrapped(packed),
    pitch: within(packed >> 16, -QUARTER_TURN, QUARTER_TURN),
    jump: !!(high & 0x10000),
    sprint: !!(high & 0x20000),
    crouch: !!(high & 0x40000),
    fly: !!(high & 0x80000),
    absolute: !!(high & 0x100000),
  };
}

const BUTTONS = ["jump", "sprint", "crouch", "fly", "absolute"] as const;

const stick = (value = 0) => (Number.isFinite(value) ? round(within(value, -1, 1) * 127) : 0);
