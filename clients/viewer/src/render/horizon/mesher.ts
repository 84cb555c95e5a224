// Turns a quarter of a patch into quads. Each spot is a pillar, less the space of the chunks that are on the screen,
// and the quads are the whole skin of those pillars. So no ray gets into the land, even one that comes from a cave.

import type { Vec3 } from "worldd-client";
import { DOWN, UP } from "../mesh/faces";
import { type Cover, NO_SPANS, type Spans } from "./cover";
import type { Paint } from "./paints";
import { DARK, HEIGHT_STEPS, KEEPS_HEIGHT, KEEPS_WIDTH, QuadList } from "./quads";
import { childOf, QUARTER_SPOTS as SIDE, type Relief, SPOTS, squareOf } from "./relief";

export interface Setting {
  paints: readonly (Paint | undefined)[];
  /** No land is lower. A quarter's rim has walls down to it, so that it meets any neighbour, of any level. */
  floor: number;
  /** Where the pillars begin: at the floor, or at -Infinity. */
  base: number;
  /** It is left out where no chunk is near. With it, spots must be no wider than chunks. */
  cover?: Cover;
  /** Whether the sky's light reaches a cell of a chunk that is on the screen. */
  isLit(cell: Vec3): boolean;
}

/** The quarter has a border of one spot around it here. */
const STRIDE = SIDE + 2;
const WALLS = [
  { face: 0, out: -1, along: STRIDE, across: 1 },
  { face: 1, out: 1, along: STRIDE, across: 1 },
  { face: 4, out: -STRIDE, along: 1, across: STRIDE },
  { face: 5, out: STRIDE, along: 1, across: STRIDE },
];
const FIRST = STRIDE + 1;

export class LandMesher {
  private readonly quads = new QuadList();
  private readonly ids = new Uint32Array(STRIDE ** 2);
  private readonly tops = new Float32Array(STRIDE ** 2);
  private readonly cuts = new Array<Spans>(STRIDE ** 2);
  /** The level faces that wait to be merged, as marks. A spot's first is in the first sheet, and so on. */
  private readonly sheets: Float64Array[] = [];
  private setting!: Setting;
  private spotSize = 0;
  /** The quarter's lowest corner in the world, and in its patch's spots. */
  private corner = { x: 0, z: 0, column: 0, row: 0 };

  /** The vertices count from the patch's lowest corner. */
  mesh(relief: Relief, quarter: number, setting: Setting): Int16Array {
    this.load(relief, quarter, setting);
    this.markLevels();
    for (const sheet of this.sheets) this.mergeLevels(sheet);
    for (const wall of WALLS) for (let line = 0; line < SIDE; line++) this.addWalls(wall, line);
    if (!setting.cover && !relief.hasVoid) this.addBackstop();
    return this.quads.take();
  }

  private load(relief: Relief, quarter: number, setting: Setting): void {
    const { x, z } = squareOf(childOf(relief, quarter));
    const [column, row] = [SIDE * (quarter & 1), SIDE * (quarter >> 1)];
    [this.setting, this.spotSize, this.corner] = [setting, relief.spotSize, { x, z, column, row }];
    this.tops.fill(setting.floor);
    for (let down = 0; down < SIDE; down++) {
      for (let right = 0; right < SIDE; right++) {
        const from = SPOTS * (row + down) + column + right;
        this.ids[FIRST + STRIDE * down + right] = relief.ids[from]!;
        this.tops[FIRST + STRIDE * down + right] = Math.max(relief.tops[from]!, setting.floor);
      }
    }
    this.cuts.fill(NO_SPANS);
    for (let spot = 0; setting.cover && spot < STRIDE ** 2; spot++) {
      const [x, , z] = this.cellOf(spot, 0);
      this.cuts[spot] = setting.cover.spansAt(x, z);
    }
  }

  private markLevels(): void {
    const { base, isLit } = this.setting;
    let [spot, count, underside] = [0, 0, 0];
    const mark = (id: number, y: number, face: number, isDark: boolean) => {
      const sheet = (this.sheets[count++] ??= new Float64Array(STRIDE ** 2));
      sheet[spot] = (4 * id + 2 * Number(face === UP) + Number(isDark)) * 65536 + y * HEIGHT_STEPS + 32768;
    };
    for (spot = FIRST; spot < STRIDE * (SIDE + 1); spot++, count = 0) {
      const id = this.ids[spot]!;
      if (!id) continue;
      const top = this.tops[spot]!;
      const cuts = this.cuts[spot]!;
      let [hasTop, hasBase] = [true, base > -Infinity];
      for (let at = 0; at < cuts.length; at += 2) {
        const [from, to] = [cuts[at]!, cuts[at + 1]!];
        if (from >= top || to <= base) continue;
        if (from > base) mark(id, from, UP, !isLit(this.cellOf(spot, from)));
        else hasBase = false;
        if (to < top) mark(id, to, DOWN, !isLit(this.cellOf(spot, to - 1)));
        else hasTop = false;
      }
      // Undersides are seldom seen, so they all take one colour, and merge.
      if (hasBase) mark((underside ||= id), base, DOWN, false);
      if (hasTop) mark(id, top, UP, false);
    }
  }

  /** Joins equal marks into rectangles, and leaves the sheet empty. */
  private mergeLevels(sheet: Float64Array): void {
    for (let spot = FIRST; spot < sheet.length; spot++) {
      const mark = sheet[spot]!;
      if (!mark) continue;
      let [width, depth] = [1, 1];
      while (sheet[spot + width] === mark) width++;
      while (isRun(sheet, spot + STRIDE * depth, width, mark)) depth++;
      for (let row = 0; row < depth; row++) sheet.fill(0, spot + STRIDE * row, spot + STRIDE * row + width);
      const kind = Math.floor(mark / 65536);
      const x = this.corner.column + (spot % STRIDE) - 1;
      const z = this.corner.row + Math.floor(spot / STRIDE) - 1;
      const y = ((mark % 65536) - 32768) / HEIGHT_STEPS;
      const paint = this.setting.paints[Math.floor(kind / 4)]!;
      this.quads.add(kind & 2 ? UP : DOWN, y, [x, z, x + width, z + depth], paint, kind & 1 ? DARK : 0);
    }
  }

  /** Adds the walls that a line of spots turns one way, and joins those of neighbours that are alike. */
  private addWalls({ face, out, along, across }: (typeof WALLS)[number], line: number): void {
    const { column, row } = this.corner;
    const plane = (face < 2 ? column : row) + line + (face & 1);
    const offset = face < 2 ? row : column;
    const isRim = line === (face & 1) * (SIDE - 1);
    const flags = isRim ? KEEPS_HEIGHT | (this.setting.cover ? KEEPS_WIDTH : 0) : 0;
    let [start, runId, run] = [0, 0, NO_SPANS];
    for (let step = 0; step <= SIDE; step++) {
      const spot = FIRST + across * line + along * step;
      const id = this.ids[spot]!;
      const pieces = id ? this.piecesOf(spot, spot + out, flags) : NO_SPANS;
      if (id === runId && isSame(pieces, run)) continue;
      for (let at = 0; at < run.length; at += 3) {
        const rectangle = [offset + start, run[at]!, offset + step, run[at + 1]!] as const;
        this.quads.add(face, plane, rectangle, this.setting.paints[runId]!, run[at + 2]!);
      }
      start = step;
      runId = id;
      run = pieces;
    }
  }

  /** The foot, the head and the flags of each piece of wall that a spot turns to another. */
  private piecesOf(spot: number, other: number, flags: number): readonly number[] {
    const top = this.tops[spot]!;
    const otherTop = this.tops[other]!;
    const cuts = this.cuts[spot]!;
    const otherCuts = this.cuts[other]!;
    if (cuts === otherCuts && top <= otherTop) return NO_SPANS;
    if (cuts === NO_SPANS && otherCuts === NO_SPANS) return [otherTop, top, flags];

    const pieces: number[] = [];
    const add = (foot: number, head: number, flags: number) => foot < head && pieces.push(foot, head, flags);
    eachGap(cuts, this.setting.base, top, (foot, head) => {
      eachGap(otherCuts, Math.max(foot, otherTop), head, (from, to) => add(from, to, flags));
      // Towards a chunk the wall is whole, whatever the land's height there. It is lit as far down as the chunk is.
      for (let at = 0; at < otherCuts.length; at += 2) {
        const [from, to] = [Math.max(otherCuts[at]!, foot), Math.min(otherCuts[at + 1]!, head)];
        let dusk = to;
        while (dusk > from && this.setting.isLit(this.cellOf(other, Math.ceil(dusk) - 1)))
          dusk = Math.max(Math.ceil(dusk) - 1, from);
        add(from, dusk, DARK);
        add(dusk, to, 0);
      }
    });
    return pieces;
  }

  /** Seen at a low angle, level faces have pinholes between them. This shows there, and not the sky. */
  private addBackstop(): void {
    const { column, row } = this.corner;
    const { base, paints } = this.setting;
    this.quads.add(UP, base, [column, row, column + SIDE, row + SIDE], paints[this.ids[FIRST]!]!, 0);
  }

  /** The cell at a height in the middle of a spot. */
  private cellOf(spot: number, y: number): Vec3 {
    const { corner, spotSize } = this;
    const [column, row] = [spot % STRIDE, Math.floor(spot / STRIDE)];
    return [corner.x + (column - 0.5) * spotSize, y, corner.z + (row - 0.5) * spotSize];
  }
}

/** Visits what is left of a stretch once the spans are taken out of it. */
function eachGap(spans: Spans, from: number, to: number, visit: (from: number, to: number) => void): void {
  for (let at = -1; at < spans.length; at += 2) {
    const start = Math.max(at < 0 ? from : spans[at]!, from);
    const end = Math.min(spans[at + 1] ?? to, to);
    if (start < end) visit(start, end);
  }
}

function isRun(sheet: Float64Array, from: number, length: number, mark: number): boolean {
  for (let at = from; at < from + length; at++) if (sheet[at] !== mark) return false;
  return true;
}

function isSame(a: readonly number[], b: readonly number[]): boolean {
  return a === b || (a.length === b.length && a.every((value, at) => value === b[at]));
}
