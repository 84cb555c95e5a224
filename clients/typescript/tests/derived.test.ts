import { expect, test } from "vitest";
import type { BlockDefinition } from "../src/index.js";
import { deriveLevels } from "../src/wire/derived.js";
import { dice, SEED } from "./support/dice.js";
import { packed } from "./support/packing.js";

const BLOCKS = [
  { opacity: 0, emission: [0, 0, 0] },
  { opacity: 15, emission: [0, 0, 0] },
  { opacity: 2, emission: [0, 0, 0] },
  { opacity: 15, emission: [15, 9, 0] },
  { opacity: 0, emission: [3, 14, 15] },
] as unknown as BlockDefinition[];
const STRIDES = [0, 1, 16, 256];

interface Seed {
  first: number;
  level: number;
  kind: number;
  count: number;
}

/** The specification's three steps, as they are written. */
function derivePlainly(seeds: Seed[], channel: number, ids: Uint16Array): number[] {
  const levels = [...ids].map((id) => [0, ...BLOCKS[id]!.emission][channel]!);
  for (const { first, level, kind, count } of seeds) {
    for (let cell = first, left = count; left--; cell += STRIDES[kind]!)
      levels[cell] = Math.max(levels[cell]!, level);
  }
  const at = (x: number, y: number, z: number) => ((x | y | z) & ~15 ? 0 : levels[256 * y + 16 * z + x]!);
  for (let hasChanged = true; hasChanged;) {
    hasChanged = false;
    ids.forEach((id, cell) => {
      const [x, y, z, { opacity }] = [cell & 15, cell >> 8, (cell >> 4) & 15, BLOCKS[id]!];
      const around = [-1, 1].map((by) => Math.max(at(x + by, y, z), at(x, y + by, z), at(x, y, z + by)));
      const isUnderSky = channel === 0 && opacity === 0 && at(x, y + 1, z) === 15;
      const level = isUnderSky ? 15 : Math.max(...around) - 1 - opacity;
      if (level > levels[cell]!) [levels[cell], hasChanged] = [level, true];
    });
  }
  return levels;
}

test(`derived light equals its plain twin (seed ${SEED})`, () => {
  const roll = dice(SEED);
  for (let round = 0; round < 60; round++) {
    const [channel, rarity] = [round % 4, 2 + roll(12)];
    const ids = new Uint16Array(4096).map(() => (roll(rarity) ? 0 : 1 + roll(roll(60) ? 2 : 4)));
    const firsts = Array.from({ length: roll(12) }, () => roll(4096)).sort((a, b) => a - b);
    const seeds = firsts.map((first): Seed => {
      const kind = roll(4);
      const count = kind ? 1 + roll(Math.min(Math.floor((4095 - first) / STRIDES[kind]!) + 1, 40)) : 1;
      return { first, level: roll(2) ? 15 : roll(16), kind, count };
    });
    const bytes = seeds.map(({ first, level, kind, count }, index) =>
      packed(first - (firsts[index - 1] ?? 0), level | (kind << 4), ...(kind ? [count] : [])),
    );
    expect([...deriveLevels(packed(...bytes), channel, ids, BLOCKS)]).toEqual(
      derivePlainly(seeds, channel, ids),
    );
  }
});

const wholeLines = (count: number) => packed(...Array(count).fill(packed(0, 0x17, 4096)));

test.each([
  ["a cell beyond the chunk", packed(4096, 1)],
  ["a line that leaves the chunk", packed(256, 0x31, 16)],
  ["an empty line", packed(5, 0x11, 0)],
  ["an unknown kind", packed(0, 0x41, 1)],
  ["over 65,536 cells", packed(wholeLines(16), 0, 0x11, 1)],
])("seeds with %s are an error", (_, seeds) =>
  expect(() => deriveLevels(seeds, 0, 0, BLOCKS)).toThrow(/seed/),
);

test("seeds may have 65,536 cells, and need definitions", () => {
  expect(new Set(deriveLevels(wholeLines(16), 0, 0, BLOCKS))).toEqual(new Set([7]));
  expect(() => deriveLevels(wholeLines(1), 0, 0, [])).toThrow(/definitions/);
});
