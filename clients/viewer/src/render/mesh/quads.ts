// The vertices that the mesher writes and the block shader reads.

/** The passes, in the order of a mesh's quads. `INNER` has the faces between leaves, which show only from near by. */
export const OPAQUE = 0;
export const CUTOUT = 1;
export const INNER = 2;
export const TRANSLUCENT = 3;

/** Steps to a block, to a tile and to a level of light. Twelfths make the mean of up to four levels exact. */
export const POSITION_STEPS = 256;
export const UV_STEPS = 1024;
export const LIGHT_STEPS = 12;

export const LIQUID_BIT = 8;
/** Marks a face between two blocks of leaves with the same tile, which shows only if that has holes. */
export const ENCLOSED_BIT = 64;

export const SHORTS_PER_VERTEX = 6;
export const WORDS_PER_VERTEX = 3;

/** Quads of four vertices, anticlockwise from the front. */
export interface Quads {
  /** For each vertex: x, y, z, the tile's layer, u and v. */
  shorts: Int16Array<ArrayBuffer>;
  /**
   * For each vertex, twelve bytes: sky, red, green and blue light; the tint's red, green and blue; how many of three
   * neighbours shade it; the face, `LIQUID_BIT` and 16 times the glow; the animation; the way out of the quad, in two
   * bits of sign for each axis, and `ENCLOSED_BIT`; and how many thirds of a pixel further to move it that way.
   */
  words: Int32Array<ArrayBuffer>;
  /** How many quads each pass has. */
  counts: number[];
}

/** The vertices of one pass so far. */
export class Vertices {
  shorts = new Int16Array(4096 * SHORTS_PER_VERTEX);
  words = new Int32Array(4096 * WORDS_PER_VERTEX);
  count = 0;

  /** Makes room for a quad, and gives the index of its first vertex. */
  addQuad(): number {
    if ((this.count + 4) * WORDS_PER_VERTEX > this.words.length) {
      const { shorts, words } = this;
      (this.shorts = new Int16Array(2 * shorts.length)).set(shorts);
      (this.words = new Int32Array(2 * words.length)).set(words);
    }
    return (this.count += 4) - 4;
  }
}

/** Joins the passes, and empties them. */
export function takeQuads(passes: readonly Vertices[]): Quads {
  const total = passes.reduce((sum, pass) => sum + pass.count, 0);
  const shorts = new Int16Array(total * SHORTS_PER_VERTEX);
  const words = new Int32Array(total * WORDS_PER_VERTEX);
  const counts = passes.map((pass) => pass.count / 4);
  let at = 0;
  for (const pass of passes) {
    shorts.set(pass.shorts.subarray(0, pass.count * SHORTS_PER_VERTEX), at * SHORTS_PER_VERTEX);
    words.set(pass.words.subarray(0, pass.count * WORDS_PER_VERTEX), at * WORDS_PER_VERTEX);
    at += pass.count;
    pass.count = 0;
  }
  return { shorts, words, counts };
}
