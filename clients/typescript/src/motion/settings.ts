/** A walker's size and abilities. */

import { within } from "./exact.js";

/** Each number's default, least and greatest value. */
const NUMBERS = {
  width: [0.6, 0.0625, 8],
  height: [1.8, 0.0625, 16],
  crouchHeight: [1.5, 0.0625, 16],
  eyeHeight: [1.62, 0, 16],
  walkSpeed: [5, 0, 100],
  sprintSpeed: [6.5, 0, 100],
  crouchSpeed: [1.3, 0, 100],
  jumpSpeed: [7, 0, 100],
  gravity: [20, 0, 1000],
  terminalSpeed: [40, 0, 240],
  stepHeight: [0.55, 0, 4],
  maxSlope: [1.2, 0, 10],
  groundDrag: [12, 0.1, 60],
  airDrag: [0.85, 0, 60],
  airAcceleration: [13, 0, 1000],
  sprintJumpBoost: [4, 0, 100],
  coyoteSeconds: [0.12, 0, 2],
  jumpBufferSeconds: [0.15, 0, 2],
  climbSpeed: [3, 0, 100],
  swimSpeed: [2.5, 0, 100],
  sinkSpeed: [0.8, 0, 100],
  liquidDrag: [5, 0.1, 60],
  flySpeed: [10, 0, 100],
} as const;

/** The fields of the trait `walker` that a step acts on, each within its range. `docs/walking.md` describes them. */
export interface WalkSettings extends Readonly<Record<keyof typeof NUMBERS, number>> {
  readonly ledgeGrab: boolean;
  readonly blocksCharacters: boolean;
  readonly mayFly: boolean;
  readonly mode: "walk" | "fly" | "no_clip";
}

/** The settings in the values of a `walker` trait, by their names on the wire. One that is absent has its default. */
export function settingsFrom(values: Readonly<Record<string, unknown>>): WalkSettings {
  const numbers = Object.entries(NUMBERS).map(([name, [usual, low, high]]) => {
    const value = values[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
    return [name, typeof value === "number" ? within(value, low, high) : usual];
  });
  const { mode } = values;
  return {
    ...(Object.fromEntries(numbers) as Record<keyof typeof NUMBERS, number>),
    ledgeGrab: values.ledge_grab === true,
    blocksCharacters: values.blocks_characters === true,
    mayFly: values.may_fly === true,
    mode: mode === "fly" || mode === "no_clip" ? mode : "walk",
  };
}

export const DEFAULT_SETTINGS = settingsFrom({});

/** A walker's height, crouching or not. */
export const heightOf = ({ height, crouchHeight }: WalkSettings, crouching: boolean) =>
  crouching ? Math.min(crouchHeight, height) : height;
