/** Things with frames of their own, and the pieces of them that are in an area. */

import type { Collider, Part } from "../collider.js";
import { snap3 } from "../exact.js";
import type { Form } from "../solid.js";
import { type Block, type BlockTest, type Terrain, blockIs, visitBoxes } from "../terrain.js";
import { AXES, type Axes, type Box, type Quat, type Vec3 } from "../vector.js";
import { add, around, axesOf, centreOf, compose, extent, grown, halfOf, into } from "../vector.js";
import { inverse, moved, outOf, overlaps, rotate, scale, sub, vector } from "../vector.js";
import { convexPiece } from "./convex.js";
import { type Piece, SKIN, boxAt, boxPiece, characterPiece } from "./piece.js";

/** Whose an obstacle is: a body's, by its id, or one of these. */
export type Owner = number;
export const WORLD = -1;
export const CHARACTER = -2;

export type Content =
  | Exclude<Form, { kind: "blocks" }>
  /** The obstacle's position is that of the corner `anchor`, since the world's origin may be far away. */
  | { readonly kind: "blocks"; readonly terrain: Terrain; readonly anchor: Vec3 };

/** Something placed in the walker's frame, for one step. */
export class Obstacle {
  private readonly axes: Axes;
  /** The parts of a shape that are near an area, so that a step goes through a large mesh only once. */
  private near?: { area: Box; parts: readonly Part[] };

  constructor(
    readonly owner: Owner,
    private readonly position: Vec3,
    private readonly rotation: Quat,
    /** Where the walker is, relative to the walker's frame. */
    readonly velocity: Vec3,
    private readonly content: Content,
  ) {
    this.axes = axesOf(rotation);
  }

  /**
   * Visits at least the pieces that come within the skin of an area. The area and the pieces are counted from
   * `feet`, so that rounding does not depend on how far out those are.
   */
  pieces(feet: Vec3, bare: Box, visit: (piece: Piece, block?: Block) => void): void {
    const { axes, content, rotation } = this;
    const origin = sub(this.position, feet);
    const area = grown(bare, 2 * SKIN);
    const half = halfOf(area);
    const own = around(
      into(axes, sub(centreOf(area), origin)),
      vector((axis) => extent(half, axes[axis])),
    );
    if (content.kind === "blocks") {
      visitBoxes(content.terrain, moved(own, content.anchor), (found, block) => {
        const box = moved(found, scale(content.anchor, -1));
        visit(boxPiece(add(origin, outOf(axes, centreOf(box))), halfOf(box), axes), block);
      });
    } else if (content.kind === "shape") {
      for (const part of this.partsNear(content, own)) {
        if (!overlaps(part.bounds, own)) continue;
        const centre = add(origin, rotate(rotation, part.position));
        if (part.half) visit(boxPiece(centre, part.half, axesOf(compose(rotation, part.rotation))));
        else visit(convexPiece(part, centre, origin, axes));
      }
    } else {
      const size = { radius: content.width / 2, height: content.height };
      if (overlaps(boxAt(size, origin), area)) visit(characterPiece(origin, size));
    }
  }

  /** Whether its block at a point of the walker's frame passes a test. */
  blockIs(point: Vec3, test: BlockTest): boolean {
    const { content } = this;
    if (content.kind !== "blocks") return false;
    const own = snap3(rotate(inverse(this.rotation), sub(point, this.position)));
    return blockIs(content.terrain, add(own, content.anchor), test);
  }

  private partsNear({ parts }: Collider, { min, max }: Box): readonly Part[] {
    const known = this.near?.area;
    if (!known || AXES.some((axis) => min[axis] < known.min[axis] || max[axis] > known.max[axis])) {
      const area = grown({ min, max }, 2);
      this.near = { area, parts: parts.filter((part) => overlaps(part.bounds, area)) };
    }
    return this.near!.parts;
  }
}
