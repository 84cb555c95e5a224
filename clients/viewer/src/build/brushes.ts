/** The shapes of the brushes, and the ops that a stroke makes. */

import type { Aim } from "../play/editing";
import { crossing } from "./aiming";
import { type Box, type Cell, distance, inWorld, perAxis, plus } from "./box";
import { type Op, type Paint, maskField } from "./ops";

export const BRUSH_KINDS = ["sphere", "cylinder", "paint", "erase", "raise", "lower", "smooth"] as const;
export type BrushKind = (typeof BRUSH_KINDS)[number];

export interface Brush {
  readonly kind: BrushKind;
  readonly radius: number;
  /** A cylinder's height, the cells to raise or lower by, or the passes of smoothing. */
  readonly depth: number;
}

export const MAX_RADIUS = 32;
export const MAX_DEPTH = 16;
/** With the largest radius, this keeps a stroke far below the server's limit on cells. */
export const MAX_DABS = 256;
/** The server allows eight terrain ops in an edit, and a disc takes an odd number of strips. */
const MAX_BANDS = 4;
/** Room above the ground for the trees that move with it. */
const HEADROOM = 24;
/** The server moves five layers of soil with the surface. */
const SOIL = 5;

/** Whether it moves the ground. Each dab of such a brush is an edit, as an edit may hold few of them. */
export function isTerrainBrush(kind: BrushKind): boolean {
  return kind === "raise" || kind === "lower" || kind === "smooth";
}

/** The ops for dabs at some cells. They share a seed, so a share such as `%30` holds where they overlap. */
export function strokeOps(brush: Brush, dabs: readonly Cell[], paint: Paint, seed: number): Op[] {
  const { kind, radius, depth } = brush;
  const shared = { seed, ...maskField(kind === "paint" ? onlyExisting(paint.mask) : paint.mask) };
  const pattern = kind === "erase" ? "air" : paint.pattern;
  return dabs.flatMap((center): Op[] => {
    const column = (low: Cell, high: Cell): Box =>
      inWorld({
        min: plus(center, [low[0], -radius - depth - SOIL, low[2]]),
        max: plus(center, [high[0], radius + depth + HEADROOM, high[2]]),
      });
    switch (kind) {
      case "cylinder":
        return [{ op: "cylinder", center, radius, height: depth, pattern, ...shared }];
      case "raise":
      case "lower":
        return discStrips(radius).map(({ min, max }) => ({
          op: kind,
          ...column(min, max),
          by: depth,
          ...shared,
        }));
      case "smooth":
        // Smoothing reads nothing outside its box, so strips would leave seams.
        return [
          { op: kind, ...column([-radius, 0, -radius], [radius, 0, radius]), passes: depth, ...shared },
        ];
      default:
        return [{ op: "sphere", center, radius, pattern, ...shared }];
    }
  });
}

/** The box around what one dab covers. For the ground, it is the layer that is pointed at. */
export function dabBox({ kind, radius, depth }: Brush, center: Cell): Box {
  const [below, above] =
    kind === "cylinder" ? [0, depth - 1] : isTerrainBrush(kind) ? [0, 0] : [radius, radius];
  return { min: plus(center, [-radius, -below, -radius]), max: plus(center, [radius, above, radius]) };
}

/** Up to seven flat boxes around 0,0,0 that do not overlap and make a disc, exactly so for a small one. */
export function discStrips(radius: number): Box[] {
  const halfWidth = (z: number) => Math.floor(Math.sqrt((radius + 0.5) ** 2 - z * z));
  const rows = Array.from({ length: radius + 1 }, (_, z) => z);
  let ends = rows.filter((z) => z === radius || halfWidth(z + 1) < halfWidth(z));
  if (ends.length > MAX_BANDS) {
    // Corners at even angles keep the error alike all round.
    ends = [1, 2, 3, 4].map((band) => Math.round(radius * Math.sin((band * Math.PI) / 8)));
    ends = [...new Set(ends)];
  }
  return ends.flatMap((end, band): Box[] => {
    const start = band ? ends[band - 1]! + 1 : 0;
    const x = halfWidth(Math.round((start + end) / 2));
    const strip = (near: number, far: number): Box => ({ min: [0 - x, 0, near], max: [x, 0, far] });
    return band ? [strip(start, end), strip(-end, -start)] : [strip(0 - end, end)];
  });
}

/** The dabs that carry a stroke on from one cell to another, close enough together to leave no gaps. */
export function dabsBetween(from: Cell, to: Cell, radius: number): Cell[] {
  const [length, spacing] = [distance(from, to), Math.max(1, radius / 2)];
  return length < spacing ? [] : stepsTo(from, to, radius, Math.ceil(length / spacing));
}

/** The same for a brush that moves the ground. Its dabs add up, so they are a radius apart or more. */
export function groundDabs(from: { cell: Cell; aim: Aim }, cell: Cell, aim: Aim, radius: number): Cell[] {
  const sideways = (a: Cell, b: Cell) => Math.hypot(a[0] - b[0], a[2] - b[2]);
  // The ground moves under a cursor that rests, so the line of sight must have moved as well.
  const height = from.cell[1] + 1;
  const [before, now] = [crossing(from.aim, height), crossing(aim, height)];
  const swept = before && now ? sideways(before, now) + 1 : Infinity;
  const isSame = distance(plus(from.aim.origin, from.aim.direction), plus(aim.origin, aim.direction)) < 1e-3;
  const moved = isSame ? 0 : Math.min(sideways(from.cell, cell), swept);
  const count = Math.floor(moved / (radius + 1));
  return count ? stepsTo(from.cell, cell, radius, count) : [];
}

function stepsTo(from: Cell, to: Cell, radius: number, count: number): Cell[] {
  // The cursor slid off an edge onto something far behind, and a beam between the two is not meant.
  if (distance(from, to) > 16 + 4 * radius) return [to];
  return Array.from({ length: count }, (_, index) =>
    perAxis((axis) => Math.round(from[axis] + ((to[axis] - from[axis]) * (index + 1)) / count)),
  );
}

function onlyExisting(mask: string): string {
  // An unfinished mask would take the added term for its own end, so let the server point at it instead.
  return /[,!]\s*$/.test(mask) ? mask : `${mask} #existing`;
}
