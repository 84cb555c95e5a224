/** Boxes of cells, and the six directions. */

export type Cell = readonly [number, number, number];

/** Both corners are included, and `min` is nowhere above `max`. */
export interface Box {
  readonly min: Cell;
  readonly max: Cell;
}

export const WORLD: Box = { min: [-30_000_000, -2048, -30_000_000], max: [30_000_000, 2047, 30_000_000] };

export const DIRECTIONS = {
  up: [0, 1, 0],
  down: [0, -1, 0],
  north: [0, 0, -1],
  east: [1, 0, 0],
  south: [0, 0, 1],
  west: [-1, 0, 0],
} as const satisfies Record<string, Cell>;

export type Direction = keyof typeof DIRECTIONS;

/** Makes a triple from a function of the axis. */
export function perAxis(value: (axis: 0 | 1 | 2) => number): [number, number, number] {
  // Adding 0 turns -0 into 0, which would otherwise show in fields.
  return [value(0) + 0, value(1) + 0, value(2) + 0];
}

export function plus(cell: Cell, step: Cell, times = 1): Cell {
  return perAxis((axis) => cell[axis] + step[axis] * times);
}

export function distance(a: Cell, b: Cell): number {
  return Math.hypot(...plus(a, b, -1));
}

/** The box with two cells at opposite corners. */
export function between(a: Cell, b: Cell): Box {
  return {
    min: perAxis((axis) => Math.min(a[axis], b[axis])),
    max: perAxis((axis) => Math.max(a[axis], b[axis])),
  };
}

/** The box of a size whose low corner is `min`. */
export function boxAt(min: Cell, size: Cell): Box {
  return { min, max: perAxis((axis) => min[axis] + size[axis] - 1) };
}

export function sizeOf(box: Box): Cell {
  return perAxis((axis) => box.max[axis] - box.min[axis] + 1);
}

export function cellCount(box: Box): number {
  const [x, y, z] = sizeOf(box);
  return x * y * z;
}

export function shifted(box: Box, step: Cell, times = 1): Box {
  return { min: plus(box.min, step, times), max: plus(box.max, step, times) };
}

/** Moves one side outwards, or inwards for a negative amount, down to a thickness of one cell. */
export function grown(box: Box, direction: Direction, amount: number): Box {
  const step = DIRECTIONS[direction];
  const { min, max } = box;
  return {
    min: perAxis((axis) => Math.min(min[axis] - (step[axis] < 0 ? amount : 0), max[axis])),
    max: perAxis((axis) => Math.max(max[axis] + (step[axis] > 0 ? amount : 0), min[axis])),
  };
}

/** The nearest box that lies in the world. */
export function inWorld(box: Box): Box {
  const clamp = (cell: Cell) =>
    perAxis((axis) => Math.min(Math.max(cell[axis], WORLD.min[axis]), WORLD.max[axis]));
  return { min: clamp(box.min), max: clamp(box.max) };
}

/** The chunks that a box touches, as a box of chunk positions. */
export function chunksOf(box: Box): Box {
  const chunk = (cell: Cell) => perAxis((axis) => Math.floor(cell[axis] / 16));
  return { min: chunk(box.min), max: chunk(box.max) };
}

/** The point of the compass that is nearest to a view's direction, after some quarter turns to the right. */
export function compass(view: Cell, quarters = 0): Direction {
  const [x, , z] = view;
  const ahead = Math.abs(x) > Math.abs(z) ? (x > 0 ? 1 : 3) : z > 0 ? 2 : 0;
  return (["north", "east", "south", "west"] as const)[(ahead + quarters) & 3]!;
}

/** Such as "4 × 2 × 8". */
export function sizeText(box: Box): string {
  return sizeOf(box).join(" × ");
}

/** Such as "1 block" or "4,096 blocks". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
