/** Vectors, rotations and boxes. The order of each sum and product is the server's, and must stay so. */

import type { Box, Quat, Vec3 } from "../api/geometry.js";

export type { Box, Quat, Vec3 };

/** A frame's own X, Y and Z. */
export type Axes = readonly [Vec3, Vec3, Vec3];

export type Axis = 0 | 1 | 2;

export const AXES = [0, 1, 2] as const;
export const ZERO: Vec3 = [0, 0, 0];
export const EAST: Vec3 = [1, 0, 0];
export const UP: Vec3 = [0, 1, 0];
export const DOWN: Vec3 = [0, -1, 0];
export const SOUTH: Vec3 = [0, 0, 1];
export const IDENTITY: Quat = [0, 0, 0, 1];

export const vector = (of: (axis: Axis) => number): Vec3 => [of(0), of(1), of(2)];
export const add = (a: Vec3, b: Vec3): Vec3 => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const sub = (a: Vec3, b: Vec3): Vec3 => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const scale = (a: Vec3, by: number): Vec3 => [a[0] * by, a[1] * by, a[2] * by];
export const dot = (a: Vec3, b: Vec3) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const length = (a: Vec3) => Math.sqrt(dot(a, a));
export const withY = (a: Vec3, y: number): Vec3 => [a[0], y, a[2]];
export const raised = (a: Vec3, by: number) => withY(a, a[1] + by);
export const level = (a: Vec3) => withY(a, 0);
export const levelLength = (a: Vec3) => Math.sqrt(a[0] * a[0] + a[2] * a[2]);
export const equal = (a: Vec3, b: Vec3) => a[0] === b[0] && a[1] === b[1] && a[2] === b[2];
export const largest = (a: Vec3) => Math.max(Math.abs(a[0]), Math.abs(a[1]), Math.abs(a[2]));

/** `a` plus `b` times a number. */
export const along = (a: Vec3, b: Vec3, by: number): Vec3 => [
  a[0] + b[0] * by,
  a[1] + b[1] * by,
  a[2] + b[2] * by,
];

export const cross = (a: Vec3, b: Vec3): Vec3 => [
  a[1] * b[2] - b[1] * a[2],
  a[2] * b[0] - b[2] * a[0],
  a[0] * b[1] - b[0] * a[1],
];

/** The same direction with length 1, if it has one. */
export function unit(a: Vec3): Vec3 | undefined {
  const by = 1 / length(a);
  return by > 0 && by < Infinity ? scale(a, by) : undefined;
}

/** A vector turned about Y, as by a yaw with this sine and cosine. */
export const turned = (a: Vec3, sin: number, cos: number): Vec3 => [
  a[0] * cos + a[2] * sin,
  a[1],
  a[2] * cos - a[0] * sin,
];

export function rotate([x, y, z, w]: Quat, a: Vec3): Vec3 {
  const b: Vec3 = [x, y, z];
  return along(along(scale(a, w * w - dot(b, b)), b, dot(a, b) * 2), cross(b, a), w * 2);
}

export const inverse = ([x, y, z, w]: Quat): Quat => [-x, -y, -z, w];

/** The second rotation and then the first. */
export const compose = ([x, y, z, w]: Quat, [i, j, k, r]: Quat): Quat => [
  w * i + x * r + y * k - z * j,
  w * j - x * k + y * r + z * i,
  w * k + x * j - y * i + z * r,
  w * r - x * i - y * j - z * k,
];

/** The same rotation with length 1, if it is one. */
export function unitRotation([x, y, z, w]: Quat): Quat | undefined {
  const by = 1 / Math.sqrt(x * x + y * y + z * z + w * w);
  return by > 0 && by < Infinity ? [x * by, y * by, z * by, w * by] : undefined;
}

export const isUpright = ([x, , z]: Quat) => x * x + z * z < 1e-12;

export function axesOf([x, y, z, w]: Quat): Axes {
  const [xx, xy, xz, yy, yz, zz] = [2 * x * x, 2 * x * y, 2 * x * z, 2 * y * y, 2 * y * z, 2 * z * z];
  const [wx, wy, wz] = [2 * w * x, 2 * w * y, 2 * w * z];
  return [
    [1 - (yy + zz), xy + wz, xz - wy],
    [xy - wz, 1 - (xx + zz), yz + wx],
    [xz + wy, yz - wx, 1 - (xx + yy)],
  ];
}

/** A vector of a frame, outside it. */
export const outOf = (axes: Axes, a: Vec3) =>
  along(along(scale(axes[0], a[0]), axes[1], a[1]), axes[2], a[2]);

/** A vector from outside a frame, in it. */
export const into = (axes: Axes, a: Vec3): Vec3 => [dot(axes[0], a), dot(axes[1], a), dot(axes[2], a)];

/** How far a box with these half sides reaches from its centre in a direction. */
export const extent = (half: Vec3, way: Vec3) =>
  Math.abs(way[0]) * half[0] + Math.abs(way[1]) * half[1] + Math.abs(way[2]) * half[2];

export const moved = ({ min, max }: Box, by: Vec3): Box => ({ min: add(min, by), max: add(max, by) });
export const centreOf = ({ min, max }: Box) => scale(add(min, max), 0.5);
export const halfOf = ({ min, max }: Box) => scale(sub(max, min), 0.5);
export const around = (centre: Vec3, half: Vec3): Box => ({ min: sub(centre, half), max: add(centre, half) });

export const grown = ({ min, max }: Box, by: number): Box => ({
  min: [min[0] - by, min[1] - by, min[2] - by],
  max: [max[0] + by, max[1] + by, max[2] + by],
});

/** All that a box passes through in a motion. */
export const swept = ({ min, max }: Box, by: Vec3): Box => ({
  min: [min[0] + Math.min(by[0], 0), min[1] + Math.min(by[1], 0), min[2] + Math.min(by[2], 0)],
  max: [max[0] + Math.max(by[0], 0), max[1] + Math.max(by[1], 0), max[2] + Math.max(by[2], 0)],
});

/** Whether two boxes share some volume, once the first has moved by `x`, `y` and `z`. Touching is not enough. */
export const overlaps = (a: Box, b: Box, x = 0, y = 0, z = 0) =>
  a.min[0] + x < b.max[0] &&
  a.min[1] + y < b.max[1] &&
  a.min[2] + z < b.max[2] &&
  b.min[0] < a.max[0] + x &&
  b.min[1] < a.max[1] + y &&
  b.min[2] < a.max[2] + z;
