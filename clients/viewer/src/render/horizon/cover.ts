// Which of the world's chunks are on the screen. The horizon's land leaves their space free.

import type { Vec3 } from "worldd-client";

/** A square of the world as seen from above: its lowest x and z, and its width, in blocks. */
export interface Square {
  x: number;
  z: number;
  side: number;
}

/** The starts and ends of some stretches along y, in blocks, rising. No two touch. */
export type Spans = readonly number[];

export const NO_SPANS: Spans = [];

/** A stack of chunks. Its x and z are in blocks. */
interface Column {
  x: number;
  z: number;
  chunks: Set<number>;
  spans?: Spans;
}

export class Cover {
  private readonly columns = new Map<number, Column>();
  private readonly changed = new Set<Column>();

  set([x, y, z]: Vec3, isShown: boolean): void {
    const key = keyOf(x, z);
    const column = this.columns.get(key) ?? { x: 16 * x, z: 16 * z, chunks: new Set<number>() };
    if (column.chunks.has(y) === isShown) return;
    if (isShown) column.chunks.add(y);
    else column.chunks.delete(y);
    column.spans = undefined;
    if (column.chunks.size > 0) this.columns.set(key, column);
    else this.columns.delete(key);
    this.changed.add(column);
  }

  clear(): void {
    for (const column of this.columns.values()) this.changed.add(column);
    this.columns.clear();
  }

  /** What is covered above and below the block at `x, z`. */
  spansAt(x: number, z: number): Spans {
    const column = this.columns.get(keyOf(x >> 4, z >> 4));
    return column ? (column.spans ??= spansOf(column.chunks)) : NO_SPANS;
  }

  /** Whether a chunk on the screen lies in the square, or borders on it. */
  touches(square: Square): boolean {
    return touches(this.columns.values(), square);
  }

  /** Gives a test of whether anything has changed in or beside a square since the last call. */
  takeChanges(): (square: Square) => boolean {
    const changed = [...this.changed];
    this.changed.clear();
    return (square) => touches(changed, square);
  }
}

function touches(columns: Iterable<Column>, { x, z, side }: Square): boolean {
  for (const at of columns) {
    if (at.x >= x - 16 && at.x <= x + side && at.z >= z - 16 && at.z <= z + side) return true;
  }
  return false;
}

/** A chunk's coordinates have 22 bits each. */
function keyOf(x: number, z: number): number {
  return x * 2 ** 22 + z;
}

function spansOf(chunks: Set<number>): Spans {
  const spans: number[] = [];
  for (const y of [...chunks].sort((a, b) => a - b)) {
    if (spans.at(-1) === 16 * y) spans[spans.length - 1]! += 16;
    else spans.push(16 * y, 16 * y + 16);
  }
  return spans;
}
