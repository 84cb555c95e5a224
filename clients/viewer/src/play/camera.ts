// Where each kind of camera goes.

import type { BlockDefinition, Vec3, World } from "worldd-client";
import type { CameraKind } from "../page/settings";

/** A camera that a player may choose, or the one that only a game can. */
export type View = CameraKind | "fixed";

export interface Pose {
  eye: Vec3;
  yaw: number;
  pitch: number;
}

/** The camera is a cube that reaches this far. That holds its near plane, and fits around a crouching player's eyes. */
export const CLEARANCE = 0.14;

/** How far behind the eyes each camera is, how far to the right and above for each block of that, and any fixed pitch. */
const BOOMS = {
  third: { length: 4.5, right: 0.16, up: 0.08, pitch: undefined },
  top: { length: 14, right: 0, up: 0, pitch: -1.2 },
  side: { length: 10, right: 0, up: 0, pitch: -0.12 },
};
const ZOOM = { least: 0.4, most: 3, step: 1.25 };
/** How quickly the camera backs away again once a wall is gone, per second. */
const RETURN_RATE = 5;
/** How far a ray skips ahead within a plant. */
const SKIP = 0.05;
const ENDS = [-CLEARANCE, CLEARANCE];
/** Its corners, and its middle for posts that are thinner than it. */
const PROBES: Vec3[] = [
  [0, 0, 0],
  ...ENDS.flatMap((x) => ENDS.flatMap((y) => ENDS.map((z): Vec3 => [x, y, z]))),
];

type Walls = Pick<World, "castRay" | "definition">;

/** What a game may ask of a camera: its distance, and the structure that it follows, which does not stop it. */
interface Boom {
  length?: number;
  through?: number;
}

export class CameraRig {
  /** How far the camera is from the eyes. */
  distance = 0;
  private zoom = 1;

  constructor(private readonly world: Walls) {}

  /** Moves away by a step, or nearer for -1. */
  zoomBy(steps: number): void {
    this.zoom = Math.min(ZOOM.most, Math.max(ZOOM.least, this.zoom * ZOOM.step ** steps));
  }

  /** The camera for a player's eyes and look. It comes in at once for a wall, and goes back out smoothly. */
  follow(kind: CameraKind, player: Pose, seconds: number, boom: Boom = {}): Pose {
    if (kind === "first") {
      this.distance = 0;
      return player;
    }
    const { length, right, up, pitch = player.pitch } = BOOMS[kind];
    const { eye, yaw } = player;
    const [x, y, z] = direction(yaw, pitch);
    const back = unit([right * Math.cos(yaw) - x, up - y, -right * Math.sin(yaw) - z]);
    const isWall = (block: BlockDefinition, grid: number) =>
      block.mode !== "invisible" && block.collision.length > 0 && grid !== boom.through;
    let free = boom.length ?? length * this.zoom;
    for (const probe of PROBES) free = clearRun(this.world, along(eye, probe, 1), back, free, isWall);
    this.distance = Math.min(free, free + (this.distance - free) * Math.exp(-RETURN_RATE * seconds));
    return { eye: along(eye, back, this.distance), yaw, pitch };
  }
}

/** How far a ray gets before a block that is a wall to it. */
export function clearRun(
  world: Walls,
  from: Vec3,
  way: Vec3,
  most: number,
  isWall: (block: BlockDefinition, grid: number) => boolean,
): number {
  for (let start = 0; start < most;) {
    const hit = world.castRay(along(from, way, start), way, most - start);
    if (!hit) break;
    const block = world.definition(hit.cell, hit.grid);
    if (!block || isWall(block, hit.grid))
      return Math.max(0, hit.distance > 0 ? start + hit.distance : start - SKIP);
    start += hit.distance + SKIP;
  }
  return most;
}

export function direction(yaw: number, pitch: number): Vec3 {
  return [-Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), -Math.cos(yaw) * Math.cos(pitch)];
}

export function along(from: Vec3, way: Vec3, distance: number): Vec3 {
  return [from[0] + way[0] * distance, from[1] + way[1] * distance, from[2] + way[2] * distance];
}

export function between(a: Vec3, b: Vec3): number {
  return Math.hypot(...along(a, b, -1));
}

function unit(way: Vec3): Vec3 {
  return along([0, 0, 0], way, 1 / Math.hypot(...way));
}
