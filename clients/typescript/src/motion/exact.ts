/** Arithmetic that gives the same bits in any language, and at any place in the world. */

import { type Vec3, turned } from "./vector.js";

/** The step of the grid of lengths, in blocks, and of speeds, in blocks a second. */
export const GRAIN = 1 / 65536;

/** Angles are kept in 65,536ths of a turn. */
export const QUARTER_TURN = 0x4000;
const ANGLE_STEP = (2 * Math.PI) / 65536;

/** The most that a state holds along an axis. */
export const MAX_POSITION = 2 ** 26;
export const MAX_SPEED = 240;

// The last bit of each is worth one, and one grain. `Math.round` would take ties upwards.
const WHOLE_SHIFT = 1.5 * 2 ** 52;
const GRAIN_SHIFT = 1.5 * 2 ** 36;

/** The nearest whole number, with ties to even. */
export const round = (value: number) => value + WHOLE_SHIFT - WHOLE_SHIFT;

/** The nearest multiple of a grain, with ties to even. */
export const snap = (value: number) => value + GRAIN_SHIFT - GRAIN_SHIFT;
export const snap3 = (a: Vec3): Vec3 => [snap(a[0]), snap(a[1]), snap(a[2])];

/** The nearest value in a range. NaN gives `low`. */
export const within = (value: number, low: number, high: number) => Math.min(value > low ? value : low, high);

export const keptPosition = (a: Vec3): Vec3 => kept(a, MAX_POSITION);
export const keptVelocity = (a: Vec3): Vec3 => kept(a, MAX_SPEED);

/** The same angle, from -32,768 to 32,767. */
export const wrapped = (angle: number) => (angle << 16) >> 16;

/** Radians as an angle. What is huge or not finite gives 0. */
export const angle = (radians: number) =>
  Math.abs(radians) < 1e9 ? wrapped(round(radians / ANGLE_STEP)) : 0;

export const radians = (angle: number) => wrapped(angle) * ANGLE_STEP;

export const pitchAngle = (pitch: number) =>
  Number.isFinite(pitch) ? angle(within(pitch, -Math.PI / 2, Math.PI / 2)) : 0;

/** The sine and cosine of an angle. Those of `Math` differ between engines. */
export function sinCos(angle: number): [number, number] {
  const shifted = angle + 0x2000;
  const x = ((shifted & 0x3fff) - 0x2000) * ANGLE_STEP;
  const q = x * x;
  const sin = x * (1 + q * (-1 / 6 + q * (1 / 120 + q * (-1 / 5040 + q * (1 / 362880)))));
  const cos = Math.sqrt(1 - sin * sin);
  const sign = shifted & 0x8000 ? -1 : 1;
  return shifted & QUARTER_TURN ? [cos * sign, -sin * sign] : [sin * sign, cos * sign];
}

export const turnedBy = (a: Vec3, angle: number) => turned(a, ...sinCos(angle));

const kept = (a: Vec3, limit: number): Vec3 => [
  snap(within(a[0] || 0, -limit, limit)),
  snap(within(a[1] || 0, -limit, limit)),
  snap(within(a[2] || 0, -limit, limit)),
];
