import type { Box, Vec3 } from "../api/geometry.js";
import { broken } from "../errors.js";
import { add, ORIGIN, scale } from "../transform.js";
import { chunkRecords, deltaRecords } from "../wire/records.js";
import { Grid } from "./grid.js";
import type { BlockTable } from "./table.js";

/** A few bytes make a chunk of 8 KiB, and no view bounds these. */
const MAX_CHUNKS = 65_536;

/** The blocks that a node has of its own. */
export class Structure {
  readonly grid: Grid;
  isWhole = false;
  /** Around all the chunks that it has had. */
  bounds: Box = { min: ORIGIN, max: ORIGIN };

  constructor(table: BlockTable, changed: (position: Vec3) => void) {
    this.grid = new Grid(table, true, (position) => {
      const low = scale(position, 16);
      const { min, max } = this.bounds;
      this.bounds = { min: pick(Math.min, min, low), max: pick(Math.max, max, add(low, [16, 16, 16])) };
      changed(position);
    });
  }

  addChunks(data: Uint8Array): void {
    for (const record of chunkRecords(data)) {
      this.grid.put(record);
      if (this.grid.size > MAX_CHUNKS) broken(`a structure has over ${MAX_CHUNKS} chunks`);
    }
  }

  applyDeltas(data: Uint8Array): void {
    for (const record of deltaRecords(data)) this.grid.applyDelta(record);
  }
}

function pick(choose: (a: number, b: number) => number, a: Vec3, b: Vec3): Vec3 {
  return [choose(a[0], b[0]), choose(a[1], b[1]), choose(a[2], b[2])];
}
