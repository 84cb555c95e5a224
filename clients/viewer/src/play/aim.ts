// Turns the camera's line of sight into a direction from the player's eye.

import { Vector3 } from "three";
import type { Vec3 } from "worldd-client";
import { along, direction, type View } from "./camera";
import type { Aim } from "./editing";

/** With nothing nearer in sight, the aim meets the line of sight this far away. */
const FAR = 200;
/** What is nearer than this beside the shoulder would turn the aim sideways. */
const NEAREST = 1;
/** From the side, what is farther than this behind the player is only a backdrop. */
const LANE = 1.5;

export interface Sighting {
  view: View;
  sight: Aim;
  /** The camera's. */
  yaw: number;
  /** The point that the camera follows. */
  pivot: Vec3;
  /** How far a ray gets, if it meets anything. */
  cast(ray: Aim, reach: number): number | undefined;
}

/** The direction from an eye to what is pointed at, of length 1. */
export function aimFrom(eye: Vec3, sighting: Sighting): Vec3 {
  const way = new Vector3(...pointedAt(sighting)).sub(new Vector3(...eye));
  return way.length() < 1e-3 ? sighting.sight.direction : way.normalize().toArray();
}

function pointedAt({ view, sight, yaw, pivot, cast }: Sighting): Vec3 {
  const way = new Vector3(...sight.direction);
  const toPivot = new Vector3(...along(pivot, sight.origin, -1));
  if (view === "third") {
    // What is between the camera and the player is behind them.
    const origin = along(sight.origin, sight.direction, Math.max(toPivot.dot(way), 0));
    return along(origin, sight.direction, Math.max(cast({ ...sight, origin }, FAR) ?? FAR, NEAREST));
  }
  // Where the cursor is on nothing, it stands for a point of the plane that the player moves in.
  const normal = new Vector3(...(view === "side" ? direction(yaw, 0) : [0, -1, 0]));
  const toPlane = view === "side" || view === "top" ? toPivot.dot(normal) / way.dot(normal) : FAR;
  const otherwise = toPlane > 0 && toPlane < FAR ? toPlane : FAR;
  return along(
    sight.origin,
    sight.direction,
    cast(sight, view === "side" ? otherwise + LANE : FAR) ?? otherwise,
  );
}
