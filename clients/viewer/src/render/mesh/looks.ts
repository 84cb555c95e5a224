// Block definitions, worked out once into what the mesher asks of each cell.

import type { BlockDefinition, Quad } from "worldd-client";
import { ALL_FACES, CORNER_U, CORNER_V, DOWN, SLANTED, U_AXIS, V_AXIS } from "./faces";
import { CUTOUT, LIQUID_BIT, OPAQUE, TRANSLUCENT } from "./quads";

/** Where a quad's picture is on the graphics card. */
export interface TilePlace {
  layer: number;
  /** The number of its animation, or 0. */
  animation: number;
}

/** The part of a definition that decides its looks, with a place for each quad's tile. */
export interface Drawn extends Pick<BlockDefinition, "key" | "mode" | "hiding" | "covers" | "emission"> {
  opacity: number;
  liquid: boolean;
  isSolid: boolean;
  quads: readonly (Pick<Quad, "corners" | "uv" | "tint" | "cull"> & TilePlace)[];
}

/** A quad of a block. */
export interface Surface {
  pass: number;
  /** The face that it looks towards, or `SLANTED`. */
  face: number;
  /** A bit for the face on which a neighbour may hide it, or 0. */
  cull: number;
  layer: number;
  /** Red, green and blue, from the lowest byte up. */
  tint: number;
  /** The last four bytes of its vertices. */
  style: number;
  /** x, y and z of each corner. */
  corners: number[];
  /** u and v of each corner. For a side, they are in the order of the face's corners. */
  uv: number[];
}

export interface Look {
  /** By face, the index of the surface that fills it and can be merged with its like, or -1. */
  sides: number[];
  /** The rest of its quads. */
  parts: Surface[];
  covers: number;
  /** Blocks of one kin hide each other's quads on the faces in `hidesKin`. */
  kin: number;
  hidesKin: number;
  /** The faces on which it meets a copy of itself exactly, as snow on level ground does, so that neither shows there. */
  seams: number;
  /** Whether it fills its cell and hides nothing, as leaves do. */
  isFoliage: boolean;
  /** Whether it is a whole cell of water or the like. */
  isWater: boolean;
  /** Whether it stands in water, and has that water around it in its own cell. */
  isSoaked: boolean;
  /** Whether it hides the water under it, as ice does. Two clear sheets so close can't be drawn in the right order. */
  isLid: boolean;
  dimsLight: boolean;
}

/** Bits of a cell's flags, above those for the faces on which it hides every neighbour's quads. */
export const VISIBLE = 1 << 6;
/** It holds light that counts for the corners beside it. */
export const LIT = 1 << 8;
/** It shades the corners beside it. */
export const SHADES = 1 << 12;

/** The kin of all clear liquids, so that no wall shows between two kinds of water. */
export const WATER_KIN = 0;

export class Looks {
  readonly byId: Look[] = [];
  flags = new Uint16Array(0);
  readonly sides: Surface[] = [];
  private readonly sideIndices = new Map<string, number>();
  private readonly kins = new Map<string, number>();

  /** Gives the blocks the next ids. */
  add(blocks: readonly Drawn[]): void {
    const flags = new Uint16Array(this.byId.length + blocks.length);
    flags.set(this.flags);
    for (const block of blocks) {
      flags[this.byId.length] = flagsOf(block);
      this.byId.push(this.lookOf(block));
    }
    this.flags = flags;
  }

  private lookOf(block: Drawn): Look {
    const sides = [-1, -1, -1, -1, -1, -1];
    const parts: Surface[] = [];
    for (const quad of block.mode === "invisible" ? [] : block.quads) {
      const surface = surfaceOf(block, quad);
      const uv = sides[surface.face] === -1 && repeatingUv(surface);
      if (uv) sides[surface.face] = intern(this.sideIndices, this.sides, { ...surface, corners: [], uv });
      else parts.push(surface);
    }
    const name = block.key.split("[")[0]!;
    if (!this.kins.has(name)) this.kins.set(name, this.kins.size + 1);
    const isClearLiquid = block.liquid && block.mode === "translucent";
    const isFull = block.covers === ALL_FACES;
    // Definitions don't tell what stands in water. Kelp and its like are the plants that dim light.
    const isSeaweed = block.mode === "cutout" && !block.covers && !block.isSolid && block.opacity > 0;
    return {
      sides,
      parts,
      covers: block.covers,
      kin: isClearLiquid ? WATER_KIN : this.kins.get(name)!,
      hidesKin: block.hiding === "same" ? block.covers : 0,
      seams: block.mode === "opaque" || block.liquid ? seamsOf(block) : 0,
      isFoliage: isFull && block.mode === "cutout" && block.hiding === "never",
      isWater: isClearLiquid && !sides.includes(-1),
      isSoaked:
        !isFull && (block.key.includes("waterlogged=true") || (isSeaweed && !name.endsWith("cobweb"))),
      isLid: block.mode === "translucent" && !!((block.covers >> DOWN) & 1),
      dimsLight: block.opacity > 0,
    };
  }
}

function flagsOf({ mode, hiding, covers, opacity, quads }: Drawn): number {
  const isVisible = mode !== "invisible" && quads.length > 0;
  const shades = isVisible && covers === ALL_FACES && mode !== "translucent" && opacity > 0;
  const hides = isVisible && hiding === "all" ? covers & ALL_FACES : 0;
  return hides | (isVisible ? VISIBLE : 0) | (opacity < 15 ? LIT : 0) | (shades ? SHADES : 0);
}

function seamsOf({ quads, hiding }: Drawn): number {
  const outline = (face: number) =>
    quads
      .filter((quad) => quad.cull === face)
      .map(({ corners }) => corners.map((at) => [at[U_AXIS[face]!], at[V_AXIS[face]!]].join()).sort())
      .sort()
      .join(";");
  const isSeam = (face: number) => hiding !== "never" && outline(face) === outline(face + 1);
  return [0, 2, 4].reduce((seams, face) => seams | (isSeam(face) ? 3 << face : 0), 0);
}

function surfaceOf(block: Drawn, quad: Drawn["quads"][number]): Surface {
  const face = faceOf(quad.corners);
  const glow = Math.max(...block.emission);
  return {
    pass: block.mode === "opaque" ? OPAQUE : block.mode === "cutout" ? CUTOUT : TRANSLUCENT,
    face,
    cull: quad.cull === undefined ? 0 : 1 << quad.cull,
    layer: quad.layer,
    tint: quad.tint[0] | (quad.tint[1] << 8) | (quad.tint[2] << 16),
    style: face | (block.liquid ? LIQUID_BIT : 0) | (glow << 4) | (quad.animation << 8),
    corners: quad.corners.flat(),
    uv: quad.uv.flat(),
  };
}

export function faceOf(corners: Quad["corners"]): number {
  const axis = [0, 1, 2].find((axis) => corners.every((corner) => corner[axis] === corners[0]![axis]));
  if (axis === undefined) return SLANTED;
  const across = (from: number, turn: number) =>
    corners[from + 2]![(axis + turn) % 3]! - corners[from]![(axis + turn) % 3]!;
  return 2 * axis + Number(across(0, 1) * across(1, 2) > across(0, 2) * across(1, 1));
}

/** The tile's coordinates at the corners of a face, if the surface fills it and its picture repeats from cell to cell. */
function repeatingUv({ face, cull, corners, uv }: Surface): number[] | undefined {
  if (cull !== 1 << face) return undefined;
  const ordered = [0, 1, 2, 3].flatMap((corner) => {
    const found = [0, 1, 2, 3].find(
      (at) =>
        corners[3 * at + U_AXIS[face]!] === CORNER_U[corner] &&
        corners[3 * at + V_AXIS[face]!] === CORNER_V[corner],
    );
    return found === undefined ? [NaN, NaN] : uv.slice(2 * found, 2 * found + 2);
  });
  const isEven = (at: number) => ordered[at]! + ordered[at + 4]! === ordered[at + 2]! + ordered[at + 6]!;
  return ordered.every((value) => value === 0 || value === 1) && isEven(0) && isEven(1) ? ordered : undefined;
}

function intern(indices: Map<string, number>, surfaces: Surface[], surface: Surface): number {
  const name = [surface.pass, surface.layer, surface.tint, surface.style, surface.uv].join();
  if (!indices.has(name)) indices.set(name, surfaces.push(surface) - 1);
  return indices.get(name)!;
}
