// The bytes of a chunk's blocks and light, and of changes to them. Nothing here writes to an array that it is given.
import type { ChunkIds, ChunkLight, LightChannel } from "../api/blocks.js";
import { broken } from "../errors.js";
import { CELLS } from "../positions.js";
import { Reader } from "./bytes.js";
import { decodeDense } from "./dense.js";
import { decompress } from "./lz4.js";

/** The first bytes of a chunk. */
export const [FILLED, LZ4, DENSE, RUN, OFFER] = [0, 1, 2, 3, 4];
/** The first byte of a run of light. */
export const LIGHT_RUN = 19;

/** Marks a slot beyond the palette. The fast path takes only ids below it. */
const BAD = 0x8000;
const LIGHT_RECORD_BYTES = 10;

const packed = new Uint8Array(2 * CELLS);
const palette = new Int32Array(CELLS);
const pairs = new Int32Array(256);

/** Each id must be under `states`. */
export function decodeChunk(bytes: Uint8Array, states: number, mayBeDense = false): ChunkIds {
  const reader = new Reader(bytes);
  const form = reader.byte();
  if (form === FILLED) return takeId(reader, states);
  const isDense = mayBeDense && form === DENSE;
  if (form !== LZ4 && !isDense) broken("a chunk has an unknown codec");
  const count = reader.uint();
  if (count < 2 || count > (isDense ? 256 : CELLS))
    broken("a chunk's palette has too few or too many entries");
  let highest = 0;
  for (let slot = 0; slot < count; slot++)
    highest = Math.max(highest, (palette[slot] = takeId(reader, states)));
  if (isDense) {
    const ids = idsUpTo(highest);
    decodeDense(reader.rest(), palette, count, ids);
    return ids;
  }
  const bits = count <= 2 ? 1 : count <= 4 ? 2 : count <= 16 ? 4 : count <= 256 ? 8 : 16;
  decompress(reader.rest(), packed, (CELLS * bits) / 8);
  const ids = highest < BAD && bits < 16 ? unpackPairs(count, bits) : unpackEach(count, bits, highest);
  return ids ?? broken("a cell names a slot beyond its chunk's palette");
}

/** The indices and ids of a delta's cells. */
export function decodeDelta(bytes: Uint8Array, states: number): Map<number, number> {
  const reader = new Reader(bytes);
  const cells = new Map<number, number>();
  for (let index = 0; !reader.isEmpty; index++) {
    if ((index += reader.uint()) >= CELLS) broken("a delta names a cell beyond its chunk");
    cells.set(index, takeId(reader, states));
  }
  return cells;
}

/** A copy with other ids at some indices. */
export function patched(ids: ChunkIds, cells: ReadonlyMap<number, number>): ChunkIds {
  if (cells.size === 0) return ids;
  let isWide = typeof ids === "number" ? ids > 0xffff : ids instanceof Uint32Array;
  for (const id of cells.values()) isWide ||= id > 0xffff;
  const copy = isWide ? new Uint32Array(CELLS) : new Uint16Array(CELLS);
  if (typeof ids === "number") copy.fill(ids);
  else copy.set(ids);
  for (const [index, id] of cells) copy[index] = id;
  return copy;
}

export function valueAt(cells: ChunkIds | LightChannel, index: number): number {
  return typeof cells === "number" ? cells : cells[index]!;
}

/** `derive` makes a channel from its seeds, where that form is allowed. */
export function decodeLight(
  bytes: Uint8Array,
  derive?: (seeds: Uint8Array, channel: number) => Uint8Array,
): ChunkLight {
  const reader = new Reader(bytes);
  const light: [LightChannel, LightChannel, LightChannel, LightChannel] = [0, 0, 0, 0];
  for (let channel = 0; channel < 4; channel++) {
    const form = reader.byte();
    if (form <= 15) light[channel] = form;
    else if (form === 16 && channel > 0) light[channel] = light[channel - 1]!;
    else if (form === 17) light[channel] = decodeLevels(reader.sized());
    else if (form === 18 && derive) light[channel] = derive(reader.sized(), channel);
    else broken("a channel of light has an unknown codec");
    if (reader.isEmpty) return light;
  }
  return broken("a chunk's light has more than four channels");
}

/** The light after a delta, and the rows that the delta names. */
export function applyLightDelta(before: ChunkLight, delta: Uint8Array): [ChunkLight, number[]] {
  if (delta.length % LIGHT_RECORD_BYTES) broken("a light delta is cut short");
  const light: [LightChannel, LightChannel, LightChannel, LightChannel] = [...before];
  const rows = new Set<number>();
  for (let at = 0; at < delta.length; at += LIGHT_RECORD_BYTES) {
    const [row, channels] = [delta[at]!, delta[at + 1]!];
    if (channels < 1 || channels > 15) broken("a row of a light delta names no channel, or an unknown one");
    rows.add(row);
    before.forEach((old, channel) => {
      if (!((channels >> channel) & 1)) return;
      if (light[channel] === old) {
        light[channel] = typeof old === "number" ? new Uint8Array(CELLS).fill(old) : old.slice();
      }
      const levels = light[channel] as Uint8Array;
      for (let x = 0; x < 16; x++) levels[16 * row + x] = (delta[at + 2 + (x >> 1)]! >> (4 * (x & 1))) & 15;
    });
  }
  return [light, [...rows]];
}

export function takeId(reader: Reader, states: number): number {
  const id = reader.uint();
  return id < states ? id : broken("a block id is beyond the table");
}

function idsUpTo(highest: number): Uint16Array | Uint32Array {
  return highest > 0xffff ? new Uint32Array(CELLS) : new Uint16Array(CELLS);
}

/** Looks up and stores two cells at a time. Like all of today's JavaScript hosts, it is little-endian. */
function unpackPairs(count: number, bits: number): Uint16Array | undefined {
  const ids = new Uint16Array(CELLS);
  const out = new Int32Array(ids.buffer);
  const slots = 1 << bits;
  palette.fill(BAD, count, slots);
  if (bits < 8) {
    for (let both = 0; both < slots * slots; both++) {
      pairs[both] = palette[both & (slots - 1)]! | (palette[both >> bits]! << 16);
    }
  }
  let all = 0;
  if (bits === 8) {
    for (let to = 0; to < CELLS / 2; to++) {
      all |= out[to] = palette[packed[2 * to]!]! | (palette[packed[2 * to + 1]!]! << 16);
    }
  } else if (bits === 4) {
    for (let to = 0; to < CELLS / 2; to++) all |= out[to] = pairs[packed[to]!]!;
  } else if (bits === 2) {
    for (let from = 0; from < CELLS / 4; from++) {
      const byte = packed[from]!;
      all |= (out[2 * from] = pairs[byte & 15]!) | (out[2 * from + 1] = pairs[byte >> 4]!);
    }
  } else {
    for (let from = 0; from < CELLS / 8; from++) {
      const byte = packed[from]!;
      out[4 * from] = pairs[byte & 3]!;
      out[4 * from + 1] = pairs[(byte >> 2) & 3]!;
      out[4 * from + 2] = pairs[(byte >> 4) & 3]!;
      out[4 * from + 3] = pairs[byte >> 6]!;
    }
  }
  return all & (BAD | (BAD << 16)) ? undefined : ids;
}

function unpackEach(count: number, bits: number, highest: number): ChunkIds | undefined {
  const ids = idsUpTo(highest);
  for (let cell = 0, bit = 0; cell < CELLS; cell++, bit += bits) {
    const word = bits === 16 ? packed[2 * cell]! | (packed[2 * cell + 1]! << 8) : packed[bit >> 3]!;
    const slot = (word >> (bit & 7)) & ((1 << bits) - 1);
    if (slot >= count) return undefined;
    ids[cell] = palette[slot]!;
  }
  return ids;
}

function decodeLevels(block: Uint8Array): Uint8Array {
  decompress(block, packed, CELLS / 2);
  const levels = new Uint8Array(CELLS);
  const out = new Int32Array(levels.buffer);
  for (let to = 0; to < CELLS / 4; to++) {
    const two = packed[2 * to]! | (packed[2 * to + 1]! << 16);
    out[to] = (two | (two << 4)) & 0x0f0f0f0f;
  }
  return levels;
}
