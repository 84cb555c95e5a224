/** The gap between a walker and a sphere, a capsule, a hull or a triangle. */

import type { Part } from "../collider.js";
import { type Axes, DOWN, EAST, SOUTH, UP, type Vec3, ZERO } from "../vector.js";
import { add, along, cross, dot, into, length, level, outOf, raised, scale, sub, unit } from "../vector.js";
import { type Gap, type Piece, SKIN, type Size, wider } from "./piece.js";

/** The point of a convex set that lies farthest against a direction. */
type Support = (normal: Vec3) => Vec3;

/** How far a walker that overlaps a part is lifted clear of it, to search again from outside. */
const CLEARANCE = 1 / 64;

const SIDES = [UP, EAST, SOUTH].flatMap((side) => [side, scale(side, -1)]);

/** `origin` and `axes` place the part's node. */
export function convexPiece({ points, radius }: Part, centre: Vec3, origin: Vec3, axes: Axes): Piece {
  const corners = points.map((point) => add(origin, outOf(axes, point)));
  const gap = (feet: Vec3, size: Size, isRough = false): Gap => {
    const middle = raised(feet, size.height / 2);
    // The walker less the part's corners. It holds the origin just if they overlap.
    const difference = (share: number, shift = ZERO): Support => {
      const from = add(middle, shift);
      return (normal) => sub(along(from, rim(size, normal), -share), farthest(corners, normal));
    };
    const measure = (normal: Vec3): Gap => ({ width: dot(difference(1)(normal), normal) - radius, normal });
    const start = unit(sub(middle, corners[0]!)) ?? UP;
    // From outside, each search finds a shorter way out than the one before.
    const improved = (normal: Vec3) => {
      let best = measure(normal);
      for (let round = 0; round < 16; round++) {
        const lift = scale(best.normal, CLEARANCE - radius - best.width);
        const next = measure(wayApart(difference(1, lift), best.normal) ?? best.normal);
        if (next.width < best.width + 1e-9) break;
        best = next;
      }
      return best;
    };
    const apart = wayApart(difference(1), start);
    const core = 1 - SKIN / Math.min(size.radius, size.height / 2);
    if (isRough && !apart && !wayApart(difference(core), start)) return { width: -SKIN, normal: UP };
    // If they overlap, a smaller walker most likely shows the side that it has come in by.
    const { width, normal } = apart
      ? measure(apart)
      : [wayApart(difference(0.75), start) ?? start, ...SIDES].map(improved).reduce(wider);
    // A flat side's own normal has no noise, so it wins a near tie.
    const sides = [UP, DOWN, ...faceNear(corners, normal)];
    return sides.map(measure).reduce(wider, { width: width - 1e-6, normal });
  };
  return { centre, top: origin[1] + dot(farthest(points, into(axes, UP)), into(axes, UP)) + radius, gap };
}

/** The direction from the origin to the nearest point of a set, unless it holds the origin. This is the GJK search. */
function wayApart(support: Support, start: Vec3): Vec3 | undefined {
  let simplex = [support(start)];
  let point = simplex[0]!;
  let best: Gap = { width: -Infinity, normal: start };
  for (let round = 0; round < 64; round++) {
    const distance = length(point);
    if (distance < 1e-9) return undefined;
    const normal = scale(point, 1 / distance);
    const next = support(normal);
    best = wider(best, { width: dot(next, normal), normal });
    if (distance - best.width < 1e-11) break;
    [point, simplex] = nearest([next, ...simplex]);
  }
  return best.width > 0 ? best.normal : undefined;
}

/** The point of a simplex that is nearest to the origin, and the corners that it lies between. The first is kept. */
function nearest(simplex: Vec3[]): [Vec3, Vec3[]] {
  const point = projection(...(simplex as [Vec3]));
  if (point) return [point, simplex];
  const sides = simplex.slice(1).map((_, dropped) => nearest(simplex.filter((_, at) => at !== dropped + 1)));
  return sides.reduce((a, b) => (dot(b[0], b[0]) < dot(a[0], a[0]) ? b : a));
}

/** The origin's projection on a point, a line, a plane or space, if that lies between the corners. */
function projection(a: Vec3, b?: Vec3, c?: Vec3, d?: Vec3): Vec3 | undefined {
  if (!b) return a;
  const ab = sub(b, a);
  if (!c) {
    const share = -dot(a, ab) / dot(ab, ab);
    return share > 0 && share < 1 ? along(a, ab, share) : undefined;
  }
  const areas = [cross(a, b), cross(b, c), cross(c, a)];
  if (!d) {
    const normal = cross(ab, sub(c, a));
    const isBetween = areas.every((area) => dot(area, normal) > 0);
    return isBetween ? scale(normal, dot(a, normal) / dot(normal, normal)) : undefined;
  }
  const volume = dot(areas[0]!, c);
  return areas.every((area) => dot(area, d) * volume < 0) ? ZERO : undefined;
}

/** The normal of the face that looks in nearly a direction, if there is one. */
function faceNear(corners: readonly Vec3[], normal: Vec3): Vec3[] {
  const first = farthest(corners, normal);
  const edges = corners
    .map((corner) => sub(corner, first))
    .filter((it) => dot(it, normal) > -1e-3 * length(it));
  const longest = (all: Vec3[]) => all.reduce((a, b) => (dot(b, b) > dot(a, a) ? b : a), ZERO);
  const base = longest(edges);
  const face = unit(longest(edges.map((edge) => cross(base, edge))));
  return face ? [dot(face, normal) < 0 ? scale(face, -1) : face] : [];
}

/** The point of a walker's cylinder, from its middle, that lies farthest in a direction. */
function rim({ radius, height }: Size, way: Vec3): Vec3 {
  return raised(scale(unit(level(way)) ?? ZERO, radius), (Math.sign(way[1]) * height) / 2);
}

function farthest(points: readonly Vec3[], way: Vec3): Vec3 {
  return points.reduce((a, b) => (dot(b, way) > dot(a, way) ? b : a));
}
