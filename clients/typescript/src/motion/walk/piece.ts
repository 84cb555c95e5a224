/**
 * Convex obstacles that do not lie along the axes of the walker's frame.
 *
 * Nothing is exact here, so the walker keeps a thin skin of air from them. It is an upright cylinder to them, except
 * that a box is measured along few enough directions that an upright one acts just as a block does.
 */

import { type Axes, type Box, DOWN, EAST, UP, type Vec3 } from "../vector.js";
import { cross, dot, extent, into, level, levelLength, raised, scale, sub, unit } from "../vector.js";

/** The gap at which a walker stops. */
export const SKIN = 1 / 512;

/** A motion that leaves at least this gap meets nothing, so that sliding along a seam does not catch on it. */
export const GRAZE = SKIN / 2;

/** A walker's size. */
export interface Size {
  readonly radius: number;
  readonly height: number;
}

/** Its places are counted from where the walker's feet were when it was found. */
export interface Piece {
  /** A point near its middle. */
  readonly centre: Vec3;
  /** Its highest Y. */
  readonly top: number;
  /** With `isRough`, an overlap that is deeper than the skin may be given as any such, which is quicker. */
  gap(feet: Vec3, size: Size, isRough?: boolean): Gap;
}

/** How far apart a walker and a piece are. It is negative if they overlap. */
export interface Gap {
  readonly width: number;
  /** The direction, away from the piece, in which it is measured. */
  readonly normal: Vec3;
}

export const boxAt = ({ radius, height }: Size, [x, y, z]: Vec3): Box => ({
  min: [x - radius, y, z - radius],
  max: [x + radius, y + height, z + radius],
});

/** Of equal ones, the first. */
export const wider = (a: Gap, b: Gap) => (b.width > a.width ? b : a);

export function boxPiece(centre: Vec3, half: Vec3, axes: Axes): Piece {
  const gap = (feet: Vec3, { radius, height }: Size) => {
    const apart = raised(sub(feet, centre), height / 2);
    const along = (axis: Vec3): Gap => {
      const distance = dot(apart, axis);
      const reach = radius * levelLength(axis) + (height / 2) * Math.abs(axis[1]);
      const width = Math.abs(distance) - extent(half, into(axes, axis)) - reach;
      // The sign of a zero counts.
      return { width, normal: 1 / distance > 0 ? axis : scale(axis, -1) };
    };
    let widest = along(UP);
    for (const edge of axes) {
      widest = wider(widest, along(edge));
      // The walker's upright side against an edge of a tilted box.
      if (axes[1][1] < 1 && Math.abs(edge[1]) < 0.9) widest = wider(widest, along(unit(cross(edge, UP))!));
    }
    return widest;
  };
  return { centre, top: centre[1] + extent(half, into(axes, UP)), gap };
}

export function characterPiece(centre: Vec3, own: Size): Piece {
  const gap = (feet: Vec3, size: Size) => {
    const apart = sub(feet, centre);
    return [
      { width: levelLength(apart) - size.radius - own.radius, normal: unit(level(apart)) ?? EAST },
      { width: apart[1] - own.height, normal: UP },
      { width: -apart[1] - size.height, normal: DOWN },
    ].reduce(wider);
  };
  return { centre, top: centre[1] + own.height, gap };
}

/**
 * The share of a motion after which a walker at the origin stops, and the surface's normal.
 * A piece that it is already well inside does not stop it.
 */
export function sweepPiece(
  piece: Piece,
  motion: Vec3,
  size: Size,
): [share: number, normal: Vec3] | undefined {
  // The gap is a convex function of the share, so following its tangent never passes the surface.
  let share = 0;
  let isClose = false;
  for (let tries = 1; ; tries++) {
    const { width, normal } = piece.gap(scale(motion, share), size, tries === 1);
    const closing = -dot(motion, normal);
    const isInside = tries === 1 && width < -GRAZE;
    if (isInside || !(closing >= 1e-12) || width - closing * (1 - share) >= GRAZE) return undefined;
    isClose ||= tries === 1 && width <= SKIN * 1.25;
    if (width <= GRAZE * 1.1 || tries === 16) {
      // Leaving a walker that is close enough where it is lets it come to rest.
      return [isClose ? 0 : Math.max(share + Math.min(width - SKIN, 0) / closing, 0), normal];
    }
    share += (width - GRAZE) / closing;
  }
}
