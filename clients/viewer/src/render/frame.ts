import type * as THREE from "three";
import type { Vec3 } from "worldd-client";

/** What nodes and effects need to know of the frame that is being drawn. */
export interface Frame {
  /** The point of the world that is the scene's 0, 0, 0. */
  readonly origin: Vec3;
  readonly camera: THREE.PerspectiveCamera;
  readonly showsOwnBody: boolean;
  /** The id of another node that the camera looks out of. */
  readonly seesFrom: number | undefined;
  readonly showsHands: boolean;
  /** Since the last frame. */
  readonly seconds: number;
  /** The room's time. */
  readonly time: number;
}
