// Arithmetic on points, rotations and transforms.
import type { Box, Quat, Transform, Vec3 } from "./api/geometry.js";

type Frame = Pick<Transform, "position" | "rotation">;

export const ORIGIN: Vec3 = [0, 0, 0];
export const NO_TURN: Quat = [0, 0, 0, 1];

/** A rotation's heading about Y, from -π to π. 0 is north, which is -Z, and a quarter turn is west. */
export function yawOf(rotation: Quat): number {
  const [x, y, z, w] = rotation;
  const [west, north] = [2 * (x * z + w * y), w * w - x * x - y * y + z * z];
  if (west * west + north * north > 1e-18) return Math.atan2(west, north);
  // The nose points straight up or down, so only the right side tells the heading.
  const right = rotate(rotation, [1, 0, 0]);
  return Math.atan2(-right[2], right[0]);
}

export function upright(position: Vec3, yaw: number, pitch: number): Transform {
  return { position, rotation: [0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2)], pitch };
}

/** `a` plus `b` times `times`. */
export function add(a: Vec3, b: Vec3, times = 1): Vec3 {
  return [a[0] + b[0] * times, a[1] + b[1] * times, a[2] + b[2] * times];
}

export function sub(a: Vec3, b: Vec3): Vec3 {
  return add(a, b, -1);
}

export function scale(vector: Vec3, times: number): Vec3 {
  return add(ORIGIN, vector, times);
}

export function length([x, y, z]: Vec3): number {
  return Math.sqrt(x * x + y * y + z * z);
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}

export function areEqual(a: readonly number[], b: readonly number[]): boolean {
  return a.every((part, index) => part === b[index]);
}

export function multiply([ax, ay, az, aw]: Quat, [bx, by, bz, bw]: Quat): Quat {
  return [
    aw * bx + ax * bw + ay * bz - az * by,
    aw * by - ax * bz + ay * bw + az * bx,
    aw * bz + ax * by - ay * bx + az * bw,
    aw * bw - ax * bx - ay * by - az * bz,
  ];
}

export function inverse([x, y, z, w]: Quat): Quat {
  return [-x, -y, -z, w];
}

export function rotate([x, y, z, w]: Quat, [vx, vy, vz]: Vec3): Vec3 {
  const [tx, ty, tz] = [2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)];
  return [vx + w * tx + y * tz - z * ty, vy + w * ty + z * tx - x * tz, vz + w * tz + x * ty - y * tx];
}

/** The shorter turn from one rotation to another, as its axis times its angle. */
export function turnBetween(from: Quat, to: Quat): Vec3 {
  const [x, y, z, w] = multiply(to, inverse(from));
  const sine = length([x, y, z]);
  return sine < 1e-12 ? ORIGIN : scale([x, y, z], (Math.atan2(sine, Math.abs(w)) * (w < 0 ? -2 : 2)) / sine);
}

/** A rotation after a `share` of such a turn. */
export function turned(rotation: Quat, turn: Vec3, share: number): Quat {
  const angle = length(turn);
  if (angle === 0) return rotation;
  const half = (angle * share) / 2;
  return multiply([...scale(turn, Math.sin(half) / angle), Math.cos(half)], rotation);
}

export function toWorld(frame: Frame, point: Vec3): Vec3 {
  return add(frame.position, rotate(frame.rotation, point));
}

export function toLocal(frame: Frame, point: Vec3): Vec3 {
  return rotate(inverse(frame.rotation), sub(point, frame.position));
}

/** The transform that lies a `share` of the way from one to another. */
export function mix(from: Transform, to: Transform, share: number): Transform {
  if (share >= 1) return to;
  if (!(share > 0)) return from;
  return {
    position: add(from.position, sub(to.position, from.position), share),
    rotation: turned(from.rotation, turnBetween(from.rotation, to.rotation), share),
    pitch: from.pitch + (to.pitch - from.pitch) * share,
  };
}

/** How far a point of the world is from a box in the frame of a transform. */
export function distanceTo({ min, max }: Box, frame: Frame, point: Vec3): number {
  return Math.hypot(...toLocal(frame, point).map((at, axis) => at - clamp(at, min[axis]!, max[axis]!)));
}
