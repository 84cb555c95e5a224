/** All that is around a walker, in the frame that it moves in. */

import { snap, snap3 } from "../exact.js";
import { type Form, type Solid, isPlaced, velocityAt } from "../solid.js";
import { type Block, type BlockTest, type Terrain, blockIs, visitBoxes } from "../terrain.js";
import { type Box, IDENTITY, type Vec3, ZERO } from "../vector.js";
import { add, centreOf, compose, moved, scale, sub, swept, unitRotation, vector, withY } from "../vector.js";
import { type Frame, pointFromWorld, vectorFromWorld } from "./frame.js";
import { CHARACTER, type Content, Obstacle, type Owner, WORLD } from "./obstacle.js";
import { GRAZE, type Gap, SKIN, type Size, boxAt, sweepPiece } from "./piece.js";

/** A piece with a narrower gap than this is touched. */
const TOUCHING = 0.75 * SKIN;

/** Where a motion is stopped. */
export interface Hit {
  /** The walker's feet. */
  readonly at: Vec3;
  readonly normal: Vec3;
  readonly owner: Owner;
  readonly block: Block | undefined;
  /** The obstacle's velocity. */
  readonly velocity: Vec3;
  /** The height that the feet need to pass over it. */
  readonly top: number;
  /** Whether it is a box along the axes, which has no part lower than its `top`. */
  readonly isAligned: boolean;
}

/** What a walker overlaps. */
export interface Touch {
  /** Whether it is inside a box along the axes. */
  isEmbedded: boolean;
  /** Of the pieces that are well within its skin, the deepest, with its velocity. */
  deepest?: Gap & { readonly velocity: Vec3 };
}

export const isFree = ({ isEmbedded, deepest }: Touch) => !isEmbedded && !(deepest && deepest.width < -GRAZE);

/** At first it has the world's blocks alone. */
export class Space {
  /** The least upward part of the normal of a surface that it can stand on. */
  floorNormal = 1;
  /** Whose frame it is. */
  owner: Owner = WORLD;
  obstacles: Obstacle[] = [];
  /** The blocks that lie along the frame's axes: the world's, or an upright carrier's. They are met exactly. */
  private grid: Terrain | undefined;

  constructor(
    readonly terrain: Terrain,
    public size: Size,
  ) {
    this.grid = terrain;
  }

  /** Moves from the world's frame to a carrier's, for a rider at a point of the world. */
  ride(frame: Frame, rider: Vec3): void {
    const { solid, tilt } = frame;
    const content = this.contentOf(solid.form);
    this.owner = solid.id;
    this.grid = content.kind === "blocks" && !tilt ? content.terrain : undefined;
    if (!this.grid) this.obstacles.push(new Obstacle(solid.id, ZERO, tilt ?? IDENTITY, ZERO, content));
    const anchor = vector((axis) => Math.floor(rider[axis]));
    const velocity = vectorFromWorld(frame, scale(velocityAt(solid, rider), -1));
    const world: Content = { kind: "blocks", terrain: this.terrain, anchor };
    this.obstacles.push(new Obstacle(WORLD, pointFromWorld(frame, anchor), frame.fromWorld, velocity, world));
  }

  /** Adds a solid, for a walker that is at `feet` in the world. */
  add(solid: Solid, feet: Vec3, frame: Frame | undefined): void {
    const owner = solid.form.kind === "character" ? CHARACTER : solid.id;
    if (owner === this.owner || !isPlaced(solid)) return;
    let [position, rotation, velocity] = [
      solid.position,
      unitRotation(solid.rotation)!,
      velocityAt(solid, feet),
    ];
    if (frame) {
      [position, rotation] = [pointFromWorld(frame, position), compose(frame.fromWorld, rotation)];
      velocity = vectorFromWorld(frame, sub(velocity, velocityAt(frame.solid, feet)));
    }
    this.obstacles.push(new Obstacle(owner, position, rotation, velocity, this.contentOf(solid.form)));
  }

  touch(feet: Vec3): Touch {
    const area = boxAt(this.size, feet);
    const touch: Touch = { isEmbedded: false };
    if (this.grid) visitBoxes(this.grid, area, () => (touch.isEmbedded = true));
    for (const obstacle of this.obstacles) {
      obstacle.pieces(feet, moved(area, scale(feet, -1)), (piece) => {
        const gap = piece.gap(ZERO, this.size);
        if (gap.width < (touch.deepest?.width ?? TOUCHING))
          touch.deepest = { ...gap, velocity: obstacle.velocity };
      });
    }
    return touch;
  }

  /** Whether `touch` would find nothing. */
  isClear(feet: Vec3): boolean {
    const area = boxAt(this.size, feet);
    let isClear = true;
    if (this.grid) visitBoxes(this.grid, area, () => (isClear = false));
    for (const obstacle of this.obstacles) {
      obstacle.pieces(feet, moved(area, scale(feet, -1)), (piece) => {
        isClear &&= piece.gap(ZERO, this.size, true).width >= TOUCHING;
      });
    }
    return isClear;
  }

  /** The first thing that a motion meets, of all or only one owner's. What the walker is inside does not stop it. */
  sweep(feet: Vec3, motion: Vec3, only?: Owner): Hit | undefined {
    const { size, floorNormal } = this;
    const isDrop = !motion[0] && !motion[2] && motion[1] < 0;
    let first: Hit | undefined;
    let best: Rank = [Infinity, 0, 0];
    // Of things that are met at once, a drop prefers the floor under the middle, and other motions the highest.
    const wins = (share: number, corner: number, normal: Vec3, [x, , z]: Vec3, top: number) => {
      const preference = !isDrop ? -top : normal[1] >= floorNormal ? x * x + z * z : Infinity;
      const isBetter = (share - best[0] || corner - best[1] || preference - best[2]) < 0;
      if (isBetter) best = [share, corner, preference];
      return isBetter;
    };
    const end = (share: number) => add(feet, snap3(scale(motion, share)));

    if (this.grid && (only ?? this.owner) === this.owner) {
      const body = boxAt(size, feet);
      const { min, max } = swept(body, motion);
      visitBoxes(this.grid, { min, max: isDrop ? withY(max, feet[1]) : max }, (found, block) => {
        const entry = enter(body, motion, found);
        const top = found.max[1];
        if (!entry || !wins(...entry, sub(centreOf(found), feet), top - feet[1])) return;
        const [share, , normal] = entry;
        first = { at: end(share), normal, owner: this.owner, block, velocity: ZERO, top, isAligned: true };
      });
    }
    for (const obstacle of this.obstacles) {
      const { owner, velocity } = obstacle;
      if ((only ?? owner) !== owner) continue;
      obstacle.pieces(feet, swept(boxAt(size, ZERO), motion), (piece, block) => {
        const [share, normal] = sweepPiece(piece, motion, size) ?? [0];
        if (!normal || !wins(share, 0, normal, piece.centre, piece.top)) return;
        const top = feet[1] + snap(piece.top + SKIN);
        first = { at: end(share), normal, owner, block, velocity, top, isAligned: false };
      });
    }
    return first;
  }

  /** Whether the frame's owner has something beside the walker or at most 16 blocks below, within a margin. */
  isOverOwn(feet: Vec3, margin: number): boolean {
    const area = swept(boxAt({ ...this.size, radius: this.size.radius + margin }, feet), [0, -16, 0]);
    let isOver = false;
    const found = () => (isOver = true);
    if (this.grid) visitBoxes(this.grid, area, found);
    for (const obstacle of this.obstacles) {
      if (obstacle.owner === this.owner) obstacle.pieces(feet, moved(area, scale(feet, -1)), found);
    }
    return isOver;
  }

  /** Whose block at a point passes a test. The frame's own come first. */
  find(point: Vec3, test: BlockTest): Owner | undefined {
    if (this.grid && blockIs(this.grid, point, test)) return this.owner;
    return this.obstacles.find((obstacle) => obstacle.blockIs(point, test))?.owner;
  }

  private contentOf(form: Form): Content {
    if (form.kind !== "blocks") return form;
    return { kind: "blocks", terrain: { block: form.block, shapes: this.terrain.shapes }, anchor: ZERO };
  }
}

/** The share of the motion; 1 if only a corner is met, as at the seam of a wall; and a preference. Least wins. */
type Rank = [number, number, number];

/** When a moving box enters another that its path's bounds overlap, whether by a corner, and the normal. */
function enter(
  body: Box,
  motion: Vec3,
  other: Box,
): [share: number, corner: number, normal: Vec3] | undefined {
  let [entry, leave, corner, side] = [-Infinity, 1, 0, 0];
  for (const axis of [1, 0, 2] as const) {
    const pace = motion[axis];
    if (!pace) continue;
    const low = (other.min[axis] - body.max[axis]) / pace;
    const high = (other.max[axis] - body.min[axis]) / pace;
    const near = pace > 0 ? low : high;
    if (near > entry) [entry, corner, side] = [near, 0, axis];
    else if (near === entry) corner = 1;
    leave = Math.min(leave, pace > 0 ? high : low);
  }
  if (!(entry >= 0 && entry < leave)) return undefined;
  return [entry, corner, vector((axis) => (axis === side ? -Math.sign(motion[axis]) : 0))];
}
