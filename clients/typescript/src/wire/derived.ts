// Works out a channel of a chunk's light from its blocks and the server's seeds.
import type { BlockDefinition, ChunkIds } from "../api/blocks.js";
import { broken } from "../errors.js";
import { CELLS } from "../positions.js";
import { Reader } from "./bytes.js";

const MAX_SEEDED_CELLS = 65_536;
/** By a seed's kind. */
const STRIDES = [0, 1, 16, 256];

const opacities = new Uint8Array(CELLS);
/** For each level, the cells that have reached it, which each does at most once. */
const queues = new Uint16Array(16 * CELLS);
const ends = new Int32Array(16);

/** `channel` is 0 for the sky, and 1 to 3 for red, green and blue. */
export function deriveLevels(
  seeds: Uint8Array,
  channel: number,
  ids: ChunkIds,
  definitions: readonly BlockDefinition[],
): Uint8Array {
  const levels = new Uint8Array(CELLS);
  for (let level = 0; level < 16; level++) ends[level] = level * CELLS;

  for (let cell = 0, last = -1, opacity = 0, emission = 0; cell < CELLS; cell++) {
    const id = typeof ids === "number" ? ids : ids[cell]!;
    if (id !== last) {
      const block = definitions[(last = id)] ?? broken("derived light needs the definitions of blocks");
      opacity = block.opacity;
      emission = channel && block.emission[channel - 1]!;
    }
    opacities[cell] = opacity;
    if (emission) raise(levels, cell, emission);
  }

  for (let reader = new Reader(seeds), first = 0, total = 0; !reader.isEmpty;) {
    first += reader.uint();
    const head = reader.byte();
    const stride = STRIDES[head >> 4] ?? broken("a seed of light has an unknown kind");
    const count = stride ? reader.uint() : 1;
    if (count < 1 || first + stride * (count - 1) >= CELLS || (stride && (total += count) > MAX_SEEDED_CELLS))
      broken("a seed of light is empty or leaves its chunk, or the seeds have too many cells");
    for (let step = 0; step < count; step++) raise(levels, first + stride * step, head & 15);
  }

  // The brightest go first, so a cell spreads only its final level.
  for (let level = 15; level > 1; level--) {
    const dimmed = level - 1;
    const fallsWhole = channel === 0 && level === 15;
    for (let at = level * CELLS; at < ends[level]!; at++) {
      const cell = queues[at]!;
      if (levels[cell] !== level) continue;
      if (cell & 0x00f) enter(levels, cell - 1, dimmed);
      if (~cell & 0x00f) enter(levels, cell + 1, dimmed);
      if (cell & 0x0f0) enter(levels, cell - 16, dimmed);
      if (~cell & 0x0f0) enter(levels, cell + 16, dimmed);
      if (cell & 0xf00) enter(levels, cell - 256, fallsWhole && !opacities[cell - 256] ? 15 : dimmed);
      if (~cell & 0xf00) enter(levels, cell + 256, dimmed);
    }
  }
  return levels;
}

function enter(levels: Uint8Array, cell: number, level: number): void {
  raise(levels, cell, level - opacities[cell]!);
}

function raise(levels: Uint8Array, cell: number, level: number): void {
  if (level <= levels[cell]!) return;
  levels[cell] = level;
  queues[ends[level]!++] = cell;
}
