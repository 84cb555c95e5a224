/** The frame that a rider moves in. */

import { yawOf } from "../../transform.js";
import { angle, keptPosition, snap3, wrapped } from "../exact.js";
import { type Solid, isPlaced } from "../solid.js";
import { EAST, type Quat, SOUTH, UP, type Vec3 } from "../vector.js";
import {
  add,
  compose,
  cross,
  inverse,
  isUpright,
  length,
  level,
  rotate,
  sub,
  turned,
  unit,
} from "../vector.js";

/** Level axes at a carrier's origin that turn with its heading. For an upright carrier they are its own axes. */
export interface Frame {
  readonly solid: Solid;
  readonly origin: Vec3;
  readonly heading: number;
  /** Of the heading, before it was rounded. */
  readonly sin: number;
  readonly cos: number;
  /** Turns the world's axes into these. */
  readonly fromWorld: Quat;
  /** The carrier's rotation within the frame, unless it is upright. */
  readonly tilt: Quat | undefined;
  readonly skew: number;
}

/**
 * The frame of a solid, if it can carry. The heading is that of its Z axis, or with `bySide` of its X axis; there is
 * none if that axis stands so steeply that its heading would jump about.
 */
export function frameOf(solid: Solid | undefined, bySide: boolean): Frame | undefined {
  if (!solid || solid.form.kind === "character" || !isPlaced(solid)) return undefined;
  const { rotation } = solid;
  const back = level(bySide ? cross(rotate(rotation, EAST), UP) : rotate(rotation, SOUTH));
  const facing = length(back) > 0.5 && unit(back);
  if (!facing) return undefined;
  const [sin, , cos] = facing;
  const yaw = Math.atan2(sin, cos);
  const heading = angle(yaw);
  const fromWorld: Quat = [0, Math.sin(-yaw / 2), 0, Math.cos(-yaw / 2)];
  const tilt = isUpright(rotation) ? undefined : compose(fromWorld, rotation);
  const skew = tilt ? wrapped(heading - angle(yawOf(rotation))) : 0;
  return { solid, origin: snap3(solid.position), heading, sin, cos, fromWorld, tilt, skew };
}

/** A point of the carrier, in its frame. */
export const levelled = ({ tilt }: Frame, own: Vec3) => (tilt ? snap3(rotate(tilt, own)) : own);

/** A point of a frame, as a point of its carrier. */
export const tilted = ({ tilt }: Frame, point: Vec3) =>
  keptPosition(tilt ? rotate(inverse(tilt), point) : point);

export const toWorld = ({ origin, sin, cos }: Frame, point: Vec3) =>
  keptPosition(add(origin, snap3(turned(point, sin, cos))));

export const vectorFromWorld = ({ sin, cos }: Frame, vector: Vec3) => turned(vector, -sin, cos);

export const pointFromWorld = (frame: Frame, point: Vec3) => vectorFromWorld(frame, sub(point, frame.origin));
