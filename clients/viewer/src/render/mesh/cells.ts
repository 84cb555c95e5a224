// A chunk with the cells that touch it, in flat arrays, and the light at the corners of its faces.

import type { Chunk, LightChannel } from "worldd-client";
import { ALL_FACES, U_AXIS, V_AXIS } from "./faces";
import { LIT, type Looks, SHADES } from "./looks";
import { LIGHT_STEPS } from "./quads";

/** A chunk's content, or `undefined` if it is not known. No face is drawn towards what is not known. */
export type Content = Pick<Chunk, "ids" | "light"> | undefined;

const SIDE = 18;
/** The steps of an index along x, y and z. */
export const STRIDES = [1, SIDE * SIDE, SIDE] as const;
/** The step to the neighbour on each face. */
export const STEPS = Int32Array.of(-1, 1, -SIDE * SIDE, SIDE * SIDE, -SIDE, SIDE);
const U_STEPS = Int32Array.from(U_AXIS, (axis) => STRIDES[axis]);
const V_STEPS = Int32Array.from(V_AXIS, (axis) => STRIDES[axis]);

/** By the number of levels in a sum, what makes their mean of it. */
const TO_MEAN = Int32Array.of(0, LIGHT_STEPS, LIGHT_STEPS / 2, LIGHT_STEPS / 3, LIGHT_STEPS / 4);
const DAYLIGHT = [15, 0, 0, 0] as const;

export function indexOf(x: number, y: number, z: number): number {
  return x + 1 + SIDE * (z + 1 + SIDE * (y + 1));
}

export class Cells {
  readonly ids = new Int32Array(SIDE ** 3);
  readonly flags = new Uint16Array(SIDE ** 3);
  /** Sky, red, green and blue, a byte each, so that one addition sums all four. It is 0 in cells that are not `LIT`. */
  readonly light = new Int32Array(SIDE ** 3);

  /** Reads a chunk and its 26 neighbours, which `around` gives by their offsets. */
  load(looks: Looks, around: (x: number, y: number, z: number) => Content): void {
    for (let y = -1; y <= 1; y++) {
      for (let z = -1; z <= 1; z++) {
        for (let x = -1; x <= 1; x++) this.copy(looks.flags, around(x, y, z), x, y, z);
      }
    }
  }

  /**
   * Writes the light at the four corners of a face to `out`, from `at` on. `front` is the cell that the face looks
   * into. Gives how many neighbours shade each corner, in two bits each.
   */
  shade(front: number, face: number, out: Int32Array, at: number): number {
    const [u, v] = [U_STEPS[face]!, V_STEPS[face]!];
    return (
      this.corner(front, -u, -v, out, at) |
      (this.corner(front, u, -v, out, at + 1) << 2) |
      (this.corner(front, u, v, out, at + 2) << 4) |
      (this.corner(front, -u, v, out, at + 3) << 6)
    );
  }

  private corner(front: number, u: number, v: number, out: Int32Array, at: number): number {
    const { flags, light } = this;
    // The flags lie far enough apart to be counted by adding them.
    const sides = (flags[front + u]! & (LIT | SHADES)) + (flags[front + v]! & (LIT | SHADES));
    let sum = light[front]! + light[front + u]! + light[front + v]!;
    let all = sides + LIT;
    // Light does not pass between two blocks that meet at an edge.
    if (sides & (3 * LIT)) {
      sum += light[front + u + v]!;
      all += flags[front + u + v]! & (LIT | SHADES);
    } else all += flags[front + u + v]! & SHADES;
    out[at] = Math.imul(sum, TO_MEAN[(all >> 8) & 7]!);
    return sides >= 2 * SHADES ? 3 : all >> 12;
  }

  private copy(table: Uint16Array, chunk: Content, dx: number, dy: number, dz: number): void {
    const { ids, flags, light } = this;
    const [x0, y0, z0] = [dx < 0 ? 15 : 0, dy < 0 ? 15 : 0, dz < 0 ? 15 : 0];
    const [width, y1, z1] = [dx ? 1 : 16, dy > 0 ? 0 : 15, dz > 0 ? 0 : 15];
    const source = chunk?.ids ?? 0;
    const [sky, red, green, blue] = chunk?.light ?? DAYLIGHT;
    const evenLamps = even(red, 8) | even(green, 16) | even(blue, 24);
    const hasLamps = typeof red !== "number" || typeof green !== "number" || typeof blue !== "number";
    for (let y = y0; y <= y1; y++) {
      for (let z = z0; z <= z1; z++) {
        let from = 256 * y + 16 * z + x0;
        let to = indexOf(x0 + 16 * dx, y + 16 * dy, z + 16 * dz);
        for (const end = to + width; to < end; to++, from++) {
          const id = typeof source === "number" ? source : source[from]!;
          const flag = chunk ? table[id]! : ALL_FACES;
          ids[to] = id;
          flags[to] = flag;
          if (!(flag & LIT)) light[to] = 0;
          else if (!hasLamps) light[to] = level(sky, from) | evenLamps;
          else {
            const lamps = (level(red, from) << 8) | (level(green, from) << 16) | (level(blue, from) << 24);
            light[to] = level(sky, from) | lamps;
          }
        }
      }
    }
  }
}

function level(channel: LightChannel, cell: number): number {
  return typeof channel === "number" ? channel : channel[cell]!;
}

function even(channel: LightChannel, shift: number): number {
  return typeof channel === "number" ? channel << shift : 0;
}
