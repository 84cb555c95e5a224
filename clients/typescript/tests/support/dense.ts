// The plain twin of the dense decoder: docs/dense.md as it is written, with that page's own priors.
import { readFileSync } from "node:fs";

const PAGE = readFileSync(new URL("../../../../docs/dense.md", import.meta.url), "utf8");
const PRIORS = PAGE.match(/^( +-?\d+){16}$/gm)!.flatMap((line) => line.trim().split(/ +/).map(Number));

// prettier-ignore
const [W, N, D, NW, DW, DN, NE, DE, DS] = [0, 1, 2, 3, 4, 5, 6, 7, 8] as const;
// prettier-ignore
const OFFSETS = [
  [-1, 0, 0], [0, 0, -1], [0, -1, 0], [-1, 0, -1], [-1, -1, 0], [0, -1, -1], [1, 0, -1], [1, -1, 0], [0, -1, 1],
] as const;

type Weight = [name: string, prior: number, shift: number];

/** The slot of each cell. */
export function decodePlainly(input: Uint8Array, count: number): number[] {
  const decide = decider(input);
  const cells: number[] = [];
  const around = (cell: number) =>
    OFFSETS.map(([dx, dy, dz]) => {
      const [x, y, z] = [(cell & 15) + dx, (cell >> 8) + dy, ((cell >> 4) & 15) + dz];
      return (x | y | z) & ~15 ? undefined : cells[256 * y + 16 * z + x];
    });
  let known = 1;

  function nextSlot(): number {
    const near = around(cells.length);
    const order = [W, N, D, NE, DS, DE, NW, DW, DN].map((way) => near[way]);
    const guesses = [near[N] === near[D] ? near[N] : undefined, ...order].filter(
      (slot) => slot !== undefined,
    );
    for (const [turn, slot] of [...new Set(guesses)].entries()) {
      const mask = near.reduce<number>((sum, it, way) => sum + ((it ?? slot) === slot ? 2 ** way : 0), 0);
      const later = turn > 0 ? 64 : 0;
      const fitted = [later + (mask & 63), 128 + later + ((mask & 7) | ((mask >> 6) << 3))];
      const weights = fitted.map((at): Weight => [`fitted ${at}`, PRIORS[at]!, 4]);
      weights.push([`pair ${slot % 32} ${(near[D] ?? 31) % 32}`, 0, 1]);
      if (mask === 511 ? decide([`plain ${slot % 32}`, 49, 1]) : decide(...weights)) return slot;
    }
    if (known < count && decide(["escape 0", 0, 1])) return known++;
    let [slot, node] = [0, 1];
    for (let bit = Math.ceil(Math.log2(count)) - 1; bit >= 0; bit--) {
      const isYes = slot + 2 ** bit < known && decide([`escape ${node}`, 0, 1]);
      [slot, node] = isYes ? [slot + 2 ** bit, 2 * node + 1] : [slot, 2 * node];
    }
    return slot;
  }

  while (cells.length < 4096) {
    const near = Array.from({ length: 16 }, (_, x) => around(cells.length + x));
    const seen = near.flatMap((it) => [it[N], it[D], it[DN], it[DS]]).filter((slot) => slot !== undefined);
    const isFilled = new Set(seen).size === 1 && decide([`row ${seen[0]! % 32}`, 34, 1]);
    for (let x = 0; x < 16; x++) cells.push(isFilled ? seen[0]! : cells.length && nextSlot());
  }
  return cells;
}

function decider(input: Uint8Array): (...sum: Weight[]) => boolean {
  const weights = new Map<string, number>();
  const valueOf = ([name, prior]: Weight) => weights.get(name) ?? prior * 8192;
  let [range, code, at] = [2 ** 32 - 1, 0, 0];
  const shiftIn = () => (code = (code * 256 + (input[at++] ?? 0)) % 2 ** 32);
  while (at < 4) shiftIn();
  return (...sum) => {
    const odds = sum.reduce((odds, weight) => odds + valueOf(weight), 0);
    const step = Math.min(Math.abs(odds >> 11), 383);
    const rare = Math.floor(2 ** 21 / (32 + ((32 + (step % 32)) << (step >> 5))));
    const no = odds >= 0 ? rare : 65536 - rare;
    const bound = Math.floor(range / 65536) * no;
    const isYes = code >= bound;
    [code, range] = isYes ? [code - bound, range - bound] : [code, bound];
    for (; range < 2 ** 24; range *= 256) shiftIn();
    for (const weight of sum)
      weights.set(weight[0], valueOf(weight) + ((isYes ? no : no - 65536) >> weight[2]));
    return isYes;
  };
}
