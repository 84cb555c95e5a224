// Cells, chunks and the ball of them that is in view.
import type { Vec3 } from "./api/geometry.js";
import { broken } from "./errors.js";
import { clamp } from "./transform.js";
import type { Reader } from "./wire/bytes.js";

export const CELLS = 4096;
export const BORDER = 30_000_000;
export const LOWEST = -2048;
export const MAX_VIEW_RADIUS = 32;
const CHUNK_BORDER = BORDER / 16;

/** How far a player may stray from the centre chunk before the view follows, in blocks. */
const SLACK = 2;

export function isInWorld(x: number, y: number, z: number): boolean {
  return Math.abs(x) <= CHUNK_BORDER && Math.abs(z) <= CHUNK_BORDER && y >= -128 && y < 128;
}

/** One number of 52 bits for each chunk. All that lie outside the world have -1. */
export function chunkKey(x: number, y: number, z: number): number {
  return isInWorld(x, y, z) ? ((x + CHUNK_BORDER) * 2 ** 22 + z + CHUNK_BORDER) * 256 + y + 128 : -1;
}

export function chunkOf([x, y, z]: Vec3): Vec3 {
  return [Math.floor(x / 16), Math.floor(y / 16), Math.floor(z / 16)];
}

/** Where the cell at a point is in its chunk. */
export function indexOf([x, y, z]: Vec3): number {
  return ((Math.floor(y) & 15) << 8) | ((Math.floor(z) & 15) << 4) | (Math.floor(x) & 15);
}

export function takePosition(reader: Reader, before: Vec3): Vec3 {
  const position = reader.step(before);
  return isInWorld(...position) ? position : broken("a chunk lies outside the world");
}

export class Ball {
  /** How many of its chunks lie in the world. */
  readonly total: number = 0;

  constructor(
    readonly center: Vec3,
    readonly radius: number,
  ) {
    const [x, y, z] = center;
    for (let dx = -radius; dx <= radius; dx++) {
      for (let dz = -radius; dz <= radius; dz++) {
        const left = radius * (radius + 1) - dx * dx - dz * dz;
        if (left < 0 || !isInWorld(x + dx, 0, z + dz)) continue;
        const rise = Math.floor(Math.sqrt(left));
        this.total += Math.min(y + rise, 127) - Math.max(y - rise, -128) + 1;
      }
    }
  }

  contains([x, y, z]: Vec3): boolean {
    const { center, radius } = this;
    return (x - center[0]) ** 2 + (y - center[1]) ** 2 + (z - center[2]) ** 2 <= radius * (radius + 1);
  }

  /** Whether the server keeps this view for a player at a point. */
  suits([x, y, z]: Vec3): boolean {
    const point: Vec3 = [clamp(x, -BORDER, BORDER), clamp(y, LOWEST, 2047), clamp(z, -BORDER, BORDER)];
    const isNear = point.every((at, axis) => Math.abs(at - this.center[axis]! * 16 - 8) <= 8 + SLACK);
    return isNear && this.contains(chunkOf(point));
  }
}
