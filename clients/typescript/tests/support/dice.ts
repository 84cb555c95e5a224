export const SEED = Number(process.env.FUZZ_SEED ?? 1);
export const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 2000);

export type Roll = (limit: number) => number;

/** Whole numbers under a limit, by xorshift. */
export function dice(seed: number): Roll {
  return (limit) => {
    seed ^= seed << 13;
    seed ^= seed >>> 17;
    seed ^= seed << 5;
    return (seed >>> 0) % limit;
  };
}
