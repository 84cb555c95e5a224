import type { Vec3 } from "../api/geometry.js";
import type { View } from "../api/world.js";
import type { Emitter } from "../emitter.js";
import { broken } from "../errors.js";
import type * as wire from "../generated/wire.js";
import { Ball, chunkKey, isInWorld, MAX_VIEW_RADIUS, takePosition } from "../positions.js";
import { ORIGIN } from "../transform.js";
import { Reader } from "../wire/bytes.js";
import { chunkRecords, deltaRecords } from "../wire/records.js";
import { Grid } from "./grid.js";
import type { BlockTable } from "./table.js";

/** The largest view has under 150,000. */
const MAX_CHUNKS = 200_000;

/** The world's chunks that are in view, with their light. */
export class Landscape {
  readonly grid: Grid;
  #ball: Ball | undefined;
  /** All that the server has sent and not unloaded, with those that it can't read. */
  readonly #sent = new Map<number, Vec3>();
  #missing = 0;

  constructor(
    table: BlockTable,
    private readonly events: Emitter,
  ) {
    this.grid = new Grid(table, false, (position, cells) =>
      events.push("chunk", cells ? { position, cells } : { position }),
    );
  }

  get view(): View | undefined {
    const ball = this.#ball;
    return ball && { center: ball.center, radius: ball.radius, total: ball.total, missing: this.#missing };
  }

  isWholeAround(point: Vec3, radius: number): boolean {
    return this.#ball?.radius === radius && this.#missing === 0 && this.#ball.suits(point);
  }

  setView({ x, y, z, radius, unload }: wire.View): void {
    if (radius > MAX_VIEW_RADIUS || !isInWorld(x, y, z))
      broken("a view is too large or lies outside the world");
    for (let reader = new Reader(unload), position = ORIGIN; !reader.isEmpty;) {
      position = takePosition(reader, position);
      this.#sent.delete(chunkKey(...position));
      if (this.grid.drop(position)) this.events.push("unload", { position });
    }
    const ball = (this.#ball = new Ball([x, y, z], radius));
    this.#missing = ball.total;
    for (const position of this.#sent.values()) if (ball.contains(position)) this.#missing--;
  }

  /** Returns how many chunks came. */
  addChunks({ data, light }: wire.Chunks): number {
    let count = 0;
    for (const record of chunkRecords(data)) {
      const { position } = record;
      if (!this.#ball?.contains(position)) broken("a chunk lies outside the view");
      if (record.bytes.length > 0) {
        this.grid.put(record);
        count++;
      } else if (this.grid.drop(position)) {
        this.events.push("unload", { position });
      }
      const key = chunkKey(...position);
      if (!this.#sent.has(key)) this.#missing--;
      if (this.#sent.set(key, position).size > MAX_CHUNKS)
        broken("the server does not unload the chunks that leave the view");
    }
    for (const record of chunkRecords(light)) {
      if (this.grid.putLight(record)) this.events.push("light", { position: record.position });
    }
    return count;
  }

  applyDeltas({ data, light }: wire.Deltas): void {
    for (const record of deltaRecords(data)) this.grid.applyDelta(record);
    for (const record of deltaRecords(light)) {
      const rows = this.grid.applyLightDelta(record);
      if (rows) this.events.push("light", { position: record.position, rows });
    }
  }
}
