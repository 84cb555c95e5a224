/** What movement needs to know of each block state. */

import { snap, within } from "./exact.js";
import { type Box, type Vec3, ZERO, vector } from "./vector.js";

/** The friction of ordinary ground. It travels as an `f32`. */
export const ORDINARY_FRICTION = Math.fround(0.6);

/** The parts of a block's definition that movement reads. Numbers are as they came, not rounded. */
export interface ShapeDefinition {
  readonly collision: readonly Box[];
  readonly selection: readonly Box[];
  readonly friction: number;
  readonly bounce: number;
  readonly climbable: boolean;
  readonly liquid: boolean;
  /** The highest corner is a liquid's surface. */
  readonly quads: readonly { readonly corners: readonly Vec3[] }[];
}

/** One block state. Boxes are counted from the cell's lowest corner. */
export interface BlockShape {
  readonly collision: readonly Box[];
  readonly selection: readonly Box[];
  readonly friction: number;
  readonly bounce: number;
  readonly climbable: boolean;
  /** The height of a liquid's surface in its cell, and 0 for other blocks. */
  readonly depth: number;
}

/** The shape of each block id. An id beyond the table is a full cube, except that air is always empty. */
export class Shapes {
  /** How far any state's boxes reach beyond their cell: `min` is at most 0, and `max` at least 0. */
  readonly overhang: Record<"collision" | "selection", Box> = { collision: NONE, selection: NONE };
  private readonly table: BlockShape[] = [];

  /** The number of states. */
  get length(): number {
    return this.table.length;
  }

  /** Adds the state with the next id. Values beyond the limits of a block's declaration are cut to them. */
  push(definition: ShapeDefinition): void {
    let surface = -Infinity;
    for (const quad of definition.liquid ? definition.quads : []) {
      for (const at of quad.corners) surface = at[1] > surface ? at[1] : surface;
    }
    this.table.push({
      collision: this.boxes(definition, "collision"),
      selection: this.boxes(definition, "selection"),
      friction: within(definition.friction, 0, 1),
      bounce: within(definition.bounce, 0, 1),
      climbable: definition.climbable,
      depth: definition.liquid && !definition.quads.length ? 1 : within(surface, 0, 1),
    });
  }

  get(id: number): BlockShape {
    return id ? (this.table[id] ?? UNKNOWN) : AIR;
  }

  private boxes(definition: ShapeDefinition, which: "collision" | "selection"): Box[] {
    return definition[which].slice(0, MAX_BOXES).map((box) => {
      const corner = (pick: (a: number, b: number) => number) =>
        vector((axis) => snap(pick(within(box.min[axis], -1, 2), within(box.max[axis], -1, 2))));
      const [min, max, before] = [corner(Math.min), corner(Math.max), this.overhang[which]];
      this.overhang[which] = {
        min: vector((axis) => Math.min(before.min[axis], min[axis])),
        max: vector((axis) => Math.max(before.max[axis], max[axis] - 1)),
      };
      return { min, max };
    });
  }
}

const MAX_BOXES = 64;
const NONE: Box = { min: ZERO, max: ZERO };
const CELL: Box[] = [{ min: ZERO, max: [1, 1, 1] }];

const AIR: BlockShape = {
  collision: [],
  selection: [],
  friction: ORDINARY_FRICTION,
  bounce: 0,
  climbable: false,
  depth: 0,
};

const UNKNOWN: BlockShape = { ...AIR, collision: CELL, selection: CELL };
