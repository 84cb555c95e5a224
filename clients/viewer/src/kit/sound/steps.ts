// When walkers' feet come down, and on what. It goes by where they are drawn, so it takes no traffic.

import { Quaternion, Vector3 } from "three";
import type { Client, Vec3, WorldNode } from "worldd-client";

export const STEP_RANGE = 18;
const STRIDE = 1.9;
/** Slower than this, a walker creeps and makes no sound. */
const CREEPING_SPEED = 1.6;
/** Faster than this, it was put somewhere. */
const MAX_SPEED = 60;
/** A landing sounds after this long in the air, which a stair does not take. */
const FALL_SECONDS = 0.25;
/** How far under the feet the ground is looked for. A carpet is thicker. */
const SOLE = 0.04;
/** A walker may stand on an edge by a corner. */
const TOES = [0, -1, 1].flatMap((x) => [0, -1, 1].map((z) => [x, z] as const));

type Source = Pick<Client, "world" | "shown">;

/** One walker's steps. */
export class Gait {
  private last: { feet: Vec3; grid: number } | undefined;
  /** It starts halfway, so that the first step comes soon. */
  private walked = STRIDE / 2;
  private airSeconds = 0;

  /** Takes its feet in the frame of the world or of what carries it, and gives whether one came down. */
  advance(feet: Vec3, grid: number, isOnGround: boolean, seconds: number): boolean {
    const { last, airSeconds } = this;
    this.last = { feet, grid };
    this.airSeconds = isOnGround ? 0 : airSeconds + seconds;
    if (!isOnGround || !last || seconds <= 0) return false;
    const moved = last.grid === grid ? Math.hypot(feet[0] - last.feet[0], feet[2] - last.feet[2]) : 0;
    if (moved >= CREEPING_SPEED * seconds && moved <= MAX_SPEED * seconds) this.walked += moved;
    if (this.walked < STRIDE && airSeconds < FALL_SECONDS) return false;
    this.walked = 0;
    return true;
  }
}

export class Steps {
  private gaits = new Map<number, Gait>();

  constructor(
    private readonly client: Source,
    private readonly sound: (name: string, at: Vec3) => void,
  ) {}

  update(walkers: Iterable<WorldNode>, listener: Vec3, seconds: number): void {
    const before = this.gaits;
    this.gaits = new Map();
    const ear = new Vector3(...listener);
    for (const node of walkers) {
      // One who is carried does not walk, and one who is hidden must not be given away.
      if (node.parent || node.traits["kit:style"]?.hidden === true) continue;
      // Most are far, and their last known place tells that cheaply.
      const isNear =
        node === this.client.world.player ||
        ear.distanceTo(new Vector3(...node.transform.position)) < STEP_RANGE;
      const at = isNear ? this.client.shown(node)?.position : undefined;
      if (!at) continue;
      const gait = before.get(node.id) ?? new Gait();
      this.gaits.set(node.id, gait);
      const grid = node.carrier?.id ?? 0;
      const feet = this.within(grid, at);
      const ground = this.groundUnder(feet, grid, Number(node.traits.walker?.width ?? 0.6) / 2);
      if (gait.advance(feet, grid, !!ground, seconds) && ground?.sounds.step)
        this.sound(ground.sounds.step, at);
    }
  }

  private within(grid: number, point: Vec3): Vec3 {
    const frame = grid ? this.client.shown(grid) : undefined;
    if (!frame) return point;
    const back = new Quaternion(...frame.rotation).invert();
    return new Vector3(...point)
      .sub(new Vector3(...frame.position))
      .applyQuaternion(back)
      .toArray();
  }

  private groundUnder([x, y, z]: Vec3, grid: number, reach: number) {
    for (const [east, south] of TOES) {
      const block = this.client.world.definition(
        [x + east * reach * 0.9, y - SOLE, z + south * reach * 0.9],
        grid,
      );
      if (block && block.collision.length > 0) return block;
    }
    return undefined;
  }
}
