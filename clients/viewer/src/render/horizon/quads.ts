// The vertices that the horizon's mesher writes and its shader reads.

import { CLOCKWISE, CORNER_U, CORNER_V, U_AXIS, UP, V_AXIS } from "../mesh/faces";
import type { Paint } from "./paints";

/** Steps to a block along y. Along x and z a step is a spot. */
export const HEIGHT_STEPS = 8;
/** A height below the world, which the shader replaces with that of the land's floor. */
export const FLOOR = -4096;

/**
 * A vertex has x, y, z and the tile's layer in a short each. Then come bytes: the tint's red, green and blue; the
 * glow; the face; the way out of the quad, in two bits of sign for each axis; and the flags.
 */
export const SHORTS_PER_VERTEX = 8;
export const SHORTS_PER_QUAD = 4 * SHORTS_PER_VERTEX;

/** The flags. A dark face is one that the sky does not reach. */
export const DARK = 1;
export const WATER = 2;
export const FOLIAGE = 4;
/** A wall at a quarter's rim is mostly buried, and must not grow out of the land: upwards, or sideways into a cave. */
export const KEEPS_HEIGHT = 8;
export const KEEPS_WIDTH = 16;

export class QuadList {
  private shorts = new Int16Array(1024 * SHORTS_PER_QUAD);
  private length = 0;

  /** Adds a rectangle of a face's plane, from `u0, v0` to `u1, v1` along that face's axes. */
  add(face: number, plane: number, [u0, v0, u1, v1]: Rectangle, paint: Paint, flags: number): void {
    if (this.length === this.shorts.length) {
      const old = this.shorts;
      (this.shorts = new Int16Array(2 * old.length)).set(old);
    }
    const { shorts } = this;
    const axis = face >> 1;
    const uAxis = U_AXIS[face]!;
    const vAxis = V_AXIS[face]!;
    const { layer, tint } = face === UP ? paint.top : paint.side;
    const scale = axis === 1 ? 1 : HEIGHT_STEPS;
    for (let turn = 0; turn < 4; turn++, this.length += SHORTS_PER_VERTEX) {
      const at = this.length;
      const corner = (CLOCKWISE >> face) & 1 ? 3 - turn : turn;
      const isRight = CORNER_U[corner]!;
      const isHigh = CORNER_V[corner]!;
      shorts[at + axis] = axis === 1 ? plane * HEIGHT_STEPS : plane;
      shorts[at + uAxis] = isRight ? u1 : u0;
      shorts[at + vAxis] = (isHigh ? v1 : v0) * scale;
      const alongV = isHigh && flags & KEEPS_HEIGHT ? 0 : 2 - isHigh;
      const alongU = flags & KEEPS_WIDTH ? 0 : 2 - isRight;
      shorts[at + 3] = layer;
      shorts[at + 4] = tint[0] | (tint[1] << 8);
      shorts[at + 5] = tint[2] | (paint.glow << 8);
      shorts[at + 6] = face | (((alongU << (2 * uAxis)) | (alongV << (2 * vAxis))) << 8);
      shorts[at + 7] = flags | (paint.isWater ? WATER : 0) | (paint.isFoliage ? FOLIAGE : 0);
    }
  }

  /** The vertices that were added since the last call: four to a quad, anticlockwise from the front. */
  take(): Int16Array {
    const taken = this.shorts.slice(0, this.length);
    this.length = 0;
    return taken;
  }
}

export type Rectangle = readonly [u0: number, v0: number, u1: number, v1: number];
