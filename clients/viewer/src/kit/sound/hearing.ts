// How a sound at a place reaches the listener.

import type { Vec3 } from "worldd-client";

export interface Listener {
  position: Vec3;
  /** The camera's, so that what is at the right of the screen is heard from the right. */
  yaw: number;
}

export interface Heard {
  gain: number;
  /** From -1 at the left to 1 at the right. */
  pan: number;
}

/** A sound in one ear alone is tiring. */
const WIDEST_PAN = 0.85;
/** Within this distance a sound moves to the middle, or one's own steps would flit from ear to ear. */
const NEAR = 1.5;
/** How much softer a sound is from straight behind, which tells that from ahead. */
const BEHIND = 0.25;

/** A sound fades to nothing at its range. */
export function hear({ position, yaw }: Listener, point: Vec3, range: number): Heard {
  const [east, up, south] = [point[0] - position[0], point[1] - position[1], point[2] - position[2]];
  const distance = Math.hypot(east, up, south);
  const scale = 1 / Math.max(distance, NEAR);
  const right = (east * Math.cos(yaw) - south * Math.sin(yaw)) * scale;
  const back = (east * Math.sin(yaw) + south * Math.cos(yaw)) * scale;
  const gain = Math.max(1 - distance / range, 0) ** 2 * (1 - BEHIND * Math.max(back, 0));
  return { gain, pan: WIDEST_PAN * right };
}
