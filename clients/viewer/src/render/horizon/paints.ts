// How a block looks on the horizon, where it fills a whole pillar.

import { UP } from "../mesh/faces";
import { type Drawn, faceOf } from "../mesh/looks";
import { HEIGHT_STEPS } from "./quads";

/** A tile, and the colour that it is multiplied by. */
export type Coat = Pick<Drawn["quads"][number], "layer" | "tint">;

export interface Paint {
  top: Coat;
  side: Coat;
  /** How much of its cell's height it fills, in whole `HEIGHT_STEPS`. */
  height: number;
  glow: number;
  isWater: boolean;
  isFoliage: boolean;
}

/** An invisible block has none. */
export function paintOf({ mode, quads, emission, liquid, covers }: Drawn): Paint | undefined {
  if (mode === "invisible" || quads.length === 0) return undefined;
  const peakOf = (quad: (typeof quads)[number]) => Math.max(...quad.corners.map((corner) => corner[1]));
  const byHeight = quads.toSorted((a, b) => peakOf(b) - peakOf(a));
  const top = byHeight.find((quad) => faceOf(quad.corners) === UP);
  const side = quads.find((quad) => faceOf(quad.corners) >> 1 !== UP >> 1);
  // A plant has no top, and stands for the ground that it grows on.
  const height = top ? Math.min(Math.max(peakOf(top), 0), 1) : 0;
  return {
    top: top ?? quads[0]!,
    side: side ?? quads[0]!,
    height: Math.round(height * HEIGHT_STEPS) / HEIGHT_STEPS,
    glow: Math.max(...emission),
    isWater: liquid && mode === "translucent",
    isFoliage: mode === "cutout" && covers !== 0,
  };
}
