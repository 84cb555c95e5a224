// All of these are plain data, which never changes once it is given out, and can be posted to a worker.
import type { Box, Face, Vec3 } from "./geometry.js";

/**
 * The block ids of 16³ cells, or the one id that fills them. Cell `x, y, z` has the index `256y + 16z + x`.
 * The array is a `Uint32Array` only if an id needs it. Copy it before writing to it or transferring it.
 */
export type ChunkIds = number | Uint16Array | Uint32Array;

/** Levels from 0 to 15: a byte for each cell, in the order of the ids, or the one level of them all. */
export type LightChannel = number | Uint8Array;

/** A chunk's light. Equal channels may be the same array. */
export type ChunkLight = readonly [
  sky: LightChannel,
  red: LightChannel,
  green: LightChannel,
  blue: LightChannel,
];

/** A chunk at one moment. Any change makes a new object, which shares the arrays that stayed the same. */
export interface Chunk {
  /** In chunks. */
  readonly position: Vec3;
  readonly ids: ChunkIds;
  /** Absent in a structure or a volume, in a world without light, and unless light was asked for. */
  readonly light?: ChunkLight;
}

/** Red, green and blue. */
export type Rgb = readonly [r: number, g: number, b: number];

/** How a block state looks and acts. Lengths are in blocks from the cell's lowest corner. */
export interface BlockDefinition {
  readonly key: string;
  readonly mode: "invisible" | "opaque" | "cutout" | "translucent";
  /** Whose quads it hides on the faces that it covers: nobody's, those of blocks with its name, or all. */
  readonly hiding: "never" | "same" | "all";
  /** A bit for each {@link Face} that it fills wholly. */
  readonly covers: number;
  readonly quads: readonly Quad[];
  /** What stops a body. */
  readonly collision: readonly Box[];
  /** What a player can point at. */
  readonly selection: readonly Box[];
  /** Levels from 0 to 15. */
  readonly emission: Rgb;
  readonly opacity: number;
  readonly friction: number;
  readonly bounce: number;
  readonly climbable: boolean;
  readonly liquid: boolean;
  /** Whether a click should use it instead of placing a block. */
  readonly usable: boolean;
  /** Whether a placed block may take its cell. */
  readonly replaceable: boolean;
  /** Names, which are empty for silence. */
  readonly sounds: { readonly step: string; readonly place: string; readonly dig: string };
  /** One flat colour, from 0 to 255. */
  readonly color: Rgb;
  /** Whether it stands in for a key that nothing declares. */
  readonly placeholder: boolean;
}

/** One surface of a block. */
export interface Quad {
  /** Four, anticlockwise from the front. */
  readonly corners: readonly Vec3[];
  /** Each corner's place in the tile, from 0,0 at its top left to 1,1. */
  readonly uv: readonly (readonly [u: number, v: number])[];
  /** The hash of its picture, in hexadecimal. */
  readonly tile: string;
  /** A colour to multiply the picture by, from 0 to 255. */
  readonly tint: Rgb;
  /** How long each frame of the tile shows, or 0 for a still one. */
  readonly frameMillis: number;
  /** The face of the cell that it lies in, where a neighbour may hide it. */
  readonly cull: Face | undefined;
}

/** A box of blocks apart from any world, as in a clipboard. Both corners are cells of it. */
export interface Volume extends Box {
  /** By the volume's own ids, which are not the world's. Id 0 is `air`. */
  readonly keys: readonly string[];
  /** All others are air. */
  readonly chunks: readonly Chunk[];
}
