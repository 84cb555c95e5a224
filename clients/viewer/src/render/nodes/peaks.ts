// The blocks of a structure that are the least likely to be buried. It takes its light from there.

import type { Chunk, Vec3 } from "worldd-client";

/** Each costs a look-up in every frame. */
const MAX_PEAKS = 8;

/** The middle of the highest block in each of the highest chunks. */
export function peaksOf(chunks: Iterable<Pick<Chunk, "position" | "ids">>): Vec3[] {
  const peaks: Vec3[] = [];
  for (const { position, ids } of [...chunks].sort((a, b) => b.position[1] - a.position[1])) {
    const cell = typeof ids === "number" ? (ids ? 4095 : -1) : ids.findLastIndex((id) => id !== 0);
    if (cell < 0) continue;
    const along = (axis: number, shift: number) => 16 * position[axis]! + ((cell >> shift) & 15) + 0.5;
    if (peaks.push([along(0, 0), along(1, 8), along(2, 4)]) === MAX_PEAKS) break;
  }
  return peaks;
}
