/** The shapes of bodies, as convex parts. */

import {
  type Box,
  IDENTITY,
  type Quat,
  type Vec3,
  ZERO,
  add,
  cross,
  grown,
  largest,
  length,
  rotate,
  scale,
  sub,
  unitRotation,
  vector,
} from "./vector.js";

/** The field `shape` of the trait `body`, unless it is `blocks`. Boxes, spheres and capsules are centred. */
type Shape =
  | Primitive
  | Variant<"mesh", { points: Vec3[]; triangles: Vec3[] }>
  | Variant<"compound", { parts: { transform: { position: Vec3; rotation: Quat }; primitive: Primitive }[] }>;

type Primitive =
  | Variant<"box", { size: Vec3 }>
  | Variant<"sphere", { radius: number }>
  | Variant<"capsule", { radius: number; height: number }>
  | Variant<"hull", { points: Vec3[] }>;

interface Variant<Name, Value> {
  variant: Name;
  value: Value;
}

/** A shape that is ready for steps. Make it once for each body. */
export interface Collider {
  readonly kind: "shape";
  /** A box around it, in its node's frame. */
  readonly bounds: Box;
  readonly parts: readonly Part[];
}

/** All that is within `radius` of the hull of some points. A box also has its `half` sides. */
export interface Part {
  readonly position: Vec3;
  readonly rotation: Quat;
  /** These and the bounds are in the node's frame. */
  readonly points: readonly Vec3[];
  readonly bounds: Box;
  readonly radius: number;
  readonly half: Vec3 | undefined;
}

/** The collider of a body's `shape`, or none if that is `blocks`, unknown, malformed or over the limits. */
export function colliderOf(shape: unknown): Collider | undefined {
  try {
    const parts = partsOf(shape as Shape);
    check(parts.length > 0);
    const bounds = boundsOf(parts.flatMap(({ bounds }) => [bounds.min, bounds.max]));
    return { kind: "shape", bounds, parts };
  } catch {
    // The value is the server's, and its schema may have any fields.
    return undefined;
  }
}

const MAX_LENGTH = 1024;

function partsOf(shape: Shape): Part[] {
  if (shape.variant === "compound") {
    return most(shape.value.parts, 256).map(({ primitive, transform: { position, rotation } }) =>
      convex(primitive, near(position), unitRotation(rotation)!),
    );
  }
  if (shape.variant !== "mesh") return [convex(shape, ZERO, IDENTITY)];
  const points = most(shape.value.points, 8192).map(near);
  return most(shape.value.triangles, 16384).flatMap((triangle) => {
    const [a, b, c] = triangle.map((index) => points[index]) as [Vec3, Vec3, Vec3];
    return length(cross(sub(b, a), sub(c, a))) > 1e-10 ? [part([a, b, c], 0, ZERO, IDENTITY)] : [];
  });
}

function convex({ variant, value }: Primitive, position: Vec3, rotation: Quat): Part {
  if (variant === "hull") {
    check(value.points.length >= 4);
    return part(most(value.points, 256).map(near), 0, position, rotation);
  }
  if (variant === "box") {
    const half = vector((axis) => side(value.size[axis]) / 2);
    const corner = (_: unknown, bits: number) => vector((axis) => ((bits >> axis) & 1 ? 1 : -1) * half[axis]);
    return part(Array.from({ length: 8 }, corner), 0, position, rotation, half);
  }
  const radius = side(value.radius);
  if (variant === "sphere") return part([ZERO], radius, position, rotation);
  const tip: Vec3 = [0, side(value.height) / 2 - radius, 0];
  check(variant === "capsule" && tip[1] >= 0);
  return part([tip, scale(tip, -1)], radius, position, rotation);
}

function part(own: readonly Vec3[], radius: number, position: Vec3, rotation: Quat, half?: Vec3): Part {
  const points = position === ZERO ? own : own.map((point) => add(position, rotate(rotation, point)));
  return { position, rotation, points, bounds: grown(boundsOf(points), radius), radius, half };
}

function boundsOf(points: readonly Vec3[]): Box {
  const corner = (pick: (a: number, b: number) => number) =>
    points.reduce((a, b) => vector((axis) => pick(a[axis], b[axis])));
  return { min: corner(Math.min), max: corner(Math.max) };
}

function side(value: number): number {
  check(typeof value === "number" && value >= 0.001 && value <= MAX_LENGTH);
  return value;
}

/** A copy, so that it holds nothing but numbers. */
function near(point: Vec3): Vec3 {
  check(largest(point) <= MAX_LENGTH);
  return scale(point, 1);
}

function most<T>(list: readonly T[], count: number): readonly T[] {
  check(list.length <= count);
  return list;
}

function check(isSound: boolean): void {
  if (!isSound) throw new RangeError("no body can have this shape");
}
