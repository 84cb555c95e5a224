// Where on the screen a point of the world is.

import { Euler, MathUtils, Quaternion, Vector3 } from "three";
import type { Vec3 } from "worldd-client";

export interface Lens {
  eye: Vec3;
  yaw: number;
  pitch: number;
  /** The upright angle of the view, in degrees. */
  fov: number;
  /** Of the view, in CSS pixels. */
  width: number;
  height: number;
}

/** In pixels from the top left of the view. */
export interface Spot {
  x: number;
  y: number;
  /** For one that is held at the edge: the way to its point, in radians clockwise from the right. */
  bearing?: number;
}

/** How far beyond the edge a point may be while a widget over it could still show. */
const OVERHANG_PIXELS = 120;

/** Nothing if the point is out of sight. With `margins`, it is instead held that far inside the edges. */
export function spotOf(point: Vec3, lens: Lens, margins?: readonly [x: number, y: number]): Spot | undefined {
  const back = new Quaternion().setFromEuler(new Euler(lens.pitch, lens.yaw, 0, "YXZ")).invert();
  const seen = new Vector3(...point).sub(new Vector3(...lens.eye)).applyQuaternion(back);
  const [middleX, middleY] = [lens.width / 2, lens.height / 2];
  const isAhead = seen.z < 0;
  const scale = middleY / Math.tan(MathUtils.degToRad(lens.fov / 2)) / Math.max(Math.abs(seen.z), 1e-6);
  // What is behind points down, and the more so the more it is straight behind. So it slides round, and never flips.
  const [x, y] = [seen.x * scale, (Math.max(seen.z, 0) - seen.y) * scale];
  const [marginX, marginY] = margins ?? [-OVERHANG_PIXELS, -OVERHANG_PIXELS];
  const excess = Math.max(
    Math.abs(x) / Math.max(middleX - marginX, 1),
    Math.abs(y) / Math.max(middleY - marginY, 1),
  );
  if (isAhead && excess <= 1) return { x: middleX + x, y: middleY + y };
  if (!margins || excess === 0) return undefined;
  return { x: middleX + x / excess, y: middleY + y / excess, bearing: Math.atan2(y, x) };
}
