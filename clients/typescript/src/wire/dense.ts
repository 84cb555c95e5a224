// The dense code of a chunk's cells, as docs/dense.md specifies it.
import { CELLS } from "../positions.js";

/** Where each table starts among the weights. `behind` and `ahead` have 64 for a first guess, and 64 for later ones. */
const BEHIND = 0;
const AHEAD = 128;
const ROW = 256;
const PLAIN = 288;
const ESCAPE = 320;
const PAIR = 576;

// prettier-ignore
const PRIORS = Int32Array.from([
  0, -1, 0, 6, 0, 7, 5, 5, 0, -4, 0, 9, 0, 6, 4, 8,
  0, -10, 0, 1, 0, 6, 0, 4, 0, -4, 0, 8, 0, 10, -2, 17,
  0, 10, 0, 1, 0, 0, 0, 5, 0, 5, 0, 5, 0, -2, 5, 13,
  0, -1, 0, -7, 0, -3, -1, 7, 0, -5, 0, -1, 0, -5, -6, 11,
  3, 14, 7, 0, 3, 0, 0, 0, 11, 16, 7, 0, 21, 0, 0, 0,
  2, 9, 14, 0, 6, 0, 0, 0, 20, 8, 14, 0, 26, 12, 0, 0,
  -1, 16, -6, 0, 3, 0, 0, 0, 20, 15, 4, 0, 24, 0, 5, 0,
  7, 13, 4, 0, 2, 0, 12, 0, 9, 4, 2, 5, 14, 12, 10, 0,
  0, -13, 0, -10, 0, -10, -9, -8, 0, 4, 0, 5, 0, 6, -1, 7,
  0, -2, 0, -2, 0, 1, -6, -1, 0, -11, 0, 8, 0, 3, -4, 14,
  0, -3, 0, 0, 0, -6, 2, 6, 0, 10, 0, 9, 0, 7, 6, 14,
  0, 2, 0, 0, 0, 5, 6, 12, 0, 4, 0, 12, 0, 13, 13, 26,
  -1, 3, -8, 0, 1, -7, 0, 0, 6, 8, 5, 0, 23, 7, 0, 0,
  4, 5, 2, 0, 4, -7, 0, 0, 8, 8, 15, 4, 12, 1, 9, 0,
  3, 12, 1, 0, 5, 1, 0, 0, 18, 22, 7, 0, 23, 8, 1, 0,
  13, 13, 7, 0, 9, 4, 0, 0, 19, 23, 17, 2, 22, 16, 16, 0,
  ...Array(32).fill(34), ...Array(32).fill(49), ...Array(256 + 32 * 32).fill(0),
], (prior) => prior * 8192);

/** The chance of the less likely answer, in 65,536ths, by the size of the odds. */
const RARE = new Int32Array(384).map((_, step) => 2 ** 21 / (32 + ((32 + (step % 32)) << (step >> 5))));

/** The slots lie in a border of `OUTSIDE`, so these steps along z and y reach a neighbour from any cell. */
const Z = 17;
const Y = 17 * 17;
const OUTSIDE = -1;
const MIXED = -2;

/** W, N, D, NE, DS, DE, NW, DW and DN, in the order of guessing: how far back each lies, and its bit in a mask. */
const BACK = Int32Array.of(1, Z, Y, Z - 1, Y - Z, Y - 1, Z + 1, Y + 1, Y + Z);
const BITS = Int32Array.of(1, 2, 4, 64, 256, 128, 8, 16, 32);

const slots = new Int16Array(18 * Y).fill(OUTSIDE);
/** The one slot of each row, or `MIXED`, in a border likewise. */
const rows = new Int16Array(18 * Z).fill(OUTSIDE);
const weights = new Int32Array(PRIORS.length);
/** `range`, `code` and the place in the input. As variables, the first two would be boxed at each change. */
const coder = new Uint32Array(3);

/** Fills `ids` from a palette of `count` entries. Any input gives some cells, in bounded time. */
export function decodeDense(
  input: Uint8Array,
  palette: Int32Array,
  count: number,
  ids: Uint16Array | Uint32Array,
): void {
  weights.set(PRIORS);
  coder[0] = -1;
  for (coder[2] = 0; coder[2] < 4;) shiftIn(input);
  let known = 1;
  for (let cell = 0; cell < CELLS;) {
    const row = ((cell >> 8) + 1) * Z + ((cell >> 4) & 15) + 1;
    let at = row * Z + 1;
    const end = at + 16;
    let common = Math.max(rows[row - 1]!, rows[row - Z]!);
    const isFlat =
      common >= 0 &&
      isOr(rows[row - 1]!, common) &&
      isOr(rows[row - Z]!, common) &&
      isOr(rows[row - Z - 1]!, common) &&
      isOr(rows[row - Z + 1]!, common);
    if (isFlat && decideBy(input, ROW + (common & 31))) {
      for (const id = palette[common]!; at < end; ids[cell++] = id) slots[at++] = common;
    }
    for (; at < end; at++) {
      let slot = cell && guess(input, at);
      if (slot < 0) slot = known < count && decideBy(input, ESCAPE) ? known++ : spell(input, count, known);
      slots[at] = slot;
      common = (cell & 15) === 0 || slot === common ? slot : MIXED;
      ids[cell++] = palette[slot]!;
    }
    rows[row] = common;
  }
}

function isOr(rowSlot: number, slot: number): boolean {
  return rowSlot === slot || rowSlot === OUTSIDE;
}

/** The slot of the neighbour that the cell equals, or -1. */
function guess(input: Uint8Array, at: number): number {
  const down = slots[at - Y]!;
  let slot = slots[at - Z] === down ? down : slots[at - 1]!;
  for (let next = 0, tried = 0; ; slot = slots[at - BACK[next++]!]!) {
    if (slot >= 0) {
      // Each term has its top bit set if the neighbour is equal or outside.
      const mask =
        (((slots[at - 1]! ^ slot) - 1) >>> 31) |
        ((((slots[at - Z]! ^ slot) - 1) >> 31) & 2) |
        ((((down ^ slot) - 1) >> 31) & 4) |
        ((((slots[at - Z - 1]! ^ slot) - 1) >> 31) & 8) |
        ((((slots[at - Y - 1]! ^ slot) - 1) >> 31) & 16) |
        ((((slots[at - Y - Z]! ^ slot) - 1) >> 31) & 32) |
        ((((slots[at - Z + 1]! ^ slot) - 1) >> 31) & 64) |
        ((((slots[at - Y + 1]! ^ slot) - 1) >> 31) & 128) |
        ((((slots[at - Y + Z]! ^ slot) - 1) >> 31) & 256);
      if (mask === 511) return decideBy(input, PLAIN + (slot & 31)) ? slot : -1;
      const later = tried && 64;
      const behind = BEHIND + later + (mask & 63);
      const ahead = AHEAD + later + ((mask & 7) | ((mask >> 6) << 3));
      const pair = PAIR + 32 * (slot & 31) + (down & 31);
      const error = decide(input, weights[behind]! + weights[ahead]! + weights[pair]!);
      weights[behind]! += error >> 4;
      weights[ahead]! += error >> 4;
      weights[pair]! += error >> 1;
      if (error > 0) return slot;
      tried |= mask;
    }
    while (next < 9 && tried & BITS[next]!) next++;
    if (next === 9) return -1;
  }
}

/** One of the `known` slots, bit by bit. */
function spell(input: Uint8Array, count: number, known: number): number {
  let slot = 0;
  for (let bit = 1 << (31 - Math.clz32(count - 1)), node = 1; bit > 0; bit >>= 1) {
    const isSet = slot + bit < known && decideBy(input, ESCAPE + node);
    if (isSet) slot += bit;
    node = 2 * node + Number(isSet);
  }
  return slot;
}

function decideBy(input: Uint8Array, weight: number): boolean {
  const error = decide(input, weights[weight]!);
  weights[weight]! += error >> 1;
  return error > 0;
}

/** Returns the error, which is over 0 for a yes. */
function decide(input: Uint8Array, odds: number): number {
  const rare = RARE[Math.min(Math.abs(odds >> 11), 383)]!;
  let error = odds >= 0 ? rare : 65536 - rare;
  const bound = Math.imul(coder[0]! >>> 16, error) >>> 0;
  if (coder[1]! >= bound) {
    coder[1]! -= bound;
    coder[0]! -= bound;
  } else {
    coder[0] = bound;
    error -= 65536;
  }
  for (; coder[0]! >>> 24 === 0; coder[0]! <<= 8) shiftIn(input);
  return error;
}

function shiftIn(input: Uint8Array): void {
  const at = coder[2]!++;
  coder[1] = (coder[1]! << 8) | (at < input.length ? input[at]! : 0);
}
