// The mesher's plain twin: one quad for each that shows, from the definitions alone, with nothing merged or kept.

import type { Vec3 } from "worldd-client";
import type { Content } from "../../src/render/mesh/cells";
import type { Drawn } from "../../src/render/mesh/looks";
import { CUTOUT, INNER, OPAQUE, TRANSLUCENT } from "../../src/render/mesh/quads";

/** Each vertex is x, y, z, u, v, the four levels of light in twelfths, and its shade. */
export interface PlainQuad {
  pass: number;
  layer: number;
  tint: readonly number[];
  vertices: number[][];
}

export type Around = (x: number, y: number, z: number) => Content;

const WAYS: Vec3[] = [
  [-1, 0, 0],
  [1, 0, 0],
  [0, -1, 0],
  [0, 1, 0],
  [0, 0, -1],
  [0, 0, 1],
];
const PASSES = { opaque: OPAQUE, cutout: CUTOUT, translucent: TRANSLUCENT, invisible: -1 };

const plus = (a: Vec3, b: Vec3): Vec3 => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
const nameOf = (block: Drawn) => block.key.split("[")[0]!;
const isFull = (block: Drawn) => block.covers === 63;
const isWater = (block: Drawn) => block.liquid && block.mode === "translucent";
const isFoliage = (block?: Drawn) =>
  !!block && isFull(block) && block.mode === "cutout" && block.hiding === "never";
const isSoaked = (block: Drawn) =>
  !isFull(block) &&
  (block.key.includes("waterlogged=true") ||
    (block.mode === "cutout" &&
      !block.covers &&
      !block.isSolid &&
      block.opacity > 0 &&
      !/cobweb/.test(block.key)));

export function meshPlainly(blocks: readonly Drawn[], around: Around): PlainQuad[] {
  const chunkAt = ([x, y, z]: Vec3) => around(x >> 4, y >> 4, z >> 4);
  const read = (from: number | ArrayLike<number>, [x, y, z]: Vec3) =>
    typeof from === "number" ? from : from[256 * (y & 15) + 16 * (z & 15) + (x & 15)]!;
  const blockAt = (cell: Vec3) => {
    const chunk = chunkAt(cell);
    return chunk && blocks[read(chunk.ids, cell)];
  };
  const isLit = (cell: Vec3) => (blockAt(cell)?.opacity ?? 15) < 15;
  const levelsAt = (cell: Vec3) =>
    (chunkAt(cell)?.light ?? [15, 0, 0, 0]).map((channel) => (isLit(cell) ? 12 * read(channel, cell) : 0));
  const shades = (cell: Vec3) => {
    const block = blockAt(cell);
    return Number(!!block && isFull(block) && ["opaque", "cutout"].includes(block.mode) && block.opacity > 0);
  };

  /** The light and the shade at the corner of the cell `front` that lies towards `a` and `b`. */
  const corner = (front: Vec3, a: Vec3, b: Vec3) => {
    const sides = [plus(front, a), plus(front, b)];
    const across = plus(sides[0]!, b);
    const lit = [front, ...[...sides, ...(sides.some(isLit) ? [across] : [])].filter(isLit)].map(levelsAt);
    const mean = [0, 1, 2, 3].map((channel) => lit.reduce((sum, it) => sum + it[channel]!, 0) / lit.length);
    return [...mean, sides.every(shades) ? 3 : shades(sides[0]!) + shades(sides[1]!) + shades(across)];
  };

  const quads: PlainQuad[] = [];
  const add = (block: Drawn, quad: Drawn["quads"][number], cell: Vec3) => {
    const face = faceOf(quad.corners);
    const beyond = face === undefined ? cell : plus(cell, WAYS[face]!);
    const isInner = quad.cull !== undefined && isFoliage(block) && isFoliage(blockAt(beyond));
    const front = quad.cull !== undefined || (block.opacity > 0 && isLit(beyond)) ? beyond : cell;
    const [a, b] = [0, 1, 2].filter((axis) => axis !== (face ?? 0) >> 1) as [number, number];
    const lighting = (point: Vec3) => {
      if (face === undefined) return [...levelsAt(cell), Number(point[1] <= 0)];
      if (isInner) return [...levelsAt(beyond), 2];
      const sum = [0, 0, 0, 0, 0];
      const share = (axis: number, end: number) =>
        Math.min(Math.max(end ? point[axis]! : 1 - point[axis]!, 0), 1);
      for (const [i, j] of [
        [0, 0],
        [0, 1],
        [1, 0],
        [1, 1],
      ] as const) {
        const weight = share(a, i) * share(b, j);
        if (weight)
          corner(front, WAYS[2 * a + i]!, WAYS[2 * b + j]!).forEach((it, at) => (sum[at]! += weight * it));
      }
      return sum.map(Math.round);
    };
    const vertices = quad.corners.map((point, at) => [
      ...plus(cell, point),
      ...quad.uv[at]!,
      ...lighting(point),
    ]);
    quads.push({ pass: isInner ? INNER : PASSES[block.mode], layer: quad.layer, tint: quad.tint, vertices });
  };

  for (let index = 0; index < 4096; index++) {
    const cell: Vec3 = [index & 15, index >> 8, (index >> 4) & 15];
    const block = blockAt(cell)!;
    if (block.mode === "invisible") continue;
    const neighbour = (face: number) => blockAt(plus(cell, WAYS[face]!));
    if (WAYS.every((_, face) => walls(neighbour(face), face))) continue;
    for (const quad of block.quads) {
      if (quad.cull === undefined || !hides(neighbour(quad.cull), block, quad.cull)) add(block, quad, cell);
    }
    if (!isSoaked(block)) continue;
    const near = Array.from({ length: 27 }, (_, at) =>
      blockAt(plus(cell, [(at % 3) - 1, Math.floor(at / 9) - 1, (Math.floor(at / 3) % 3) - 1])),
    );
    const water = near.find((it) => it && isWater(it) && isFull(it));
    for (const quad of water?.quads ?? []) {
      const [face, other] = [quad.cull!, neighbour(quad.cull!)];
      const isOpen = !walls(other, face) && !isWater(other!) && !hidesWater(other!, face);
      if (isOpen && !((block.covers >> face) & 1)) add(water!, quad, cell);
    }
  }
  return quads;
}

/** Whether a neighbour on a face hides whatever is there. One that is not known does. */
function walls(other: Drawn | undefined, face: number): boolean {
  return (
    !other || (other.hiding === "all" && other.mode !== "invisible" && !!((other.covers >> (face ^ 1)) & 1))
  );
}

function hidesWater(other: Drawn, face: number): boolean {
  return isSoaked(other) || (face === 3 && other.mode === "translucent" && !!(other.covers & 4));
}

function hides(other: Drawn | undefined, block: Drawn, face: number): boolean {
  if (!other || walls(other, face) || (isWater(block) && hidesWater(other, face))) return true;
  const isKin =
    isWater(block) || isWater(other) ? isWater(block) === isWater(other) : nameOf(block) === nameOf(other);
  if (other.hiding === "same" && isKin && (other.covers >> (face ^ 1)) & 1) return true;
  if (other !== block || block.hiding === "never" || !(block.mode === "opaque" || block.liquid)) return false;
  const outline = (side: number) => {
    const lying = block.quads.filter((quad) => quad.cull === side);
    return String(lying.map((quad) => quad.corners.map((at) => String(at.with(face >> 1, 0))).sort()).sort());
  };
  return outline(face) === outline(face ^ 1);
}

export function faceOf([a, b, c]: readonly (readonly number[])[]): number | undefined {
  const edge = (to: readonly number[], axis: number) => to[axis % 3]! - a![axis % 3]!;
  const normal = [0, 1, 2].map((i) =>
    Math.sign(edge(b!, i + 1) * edge(c!, i + 2) - edge(b!, i + 2) * edge(c!, i + 1)),
  );
  const face = WAYS.findIndex((way) => way.every((part, axis) => part === normal[axis]));
  return face < 0 ? undefined : face;
}
