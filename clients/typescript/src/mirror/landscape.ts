import type { Vec3 } from "../api/geometry.js";
import type { View } from "../api/world.js";
import type { Lookups } from "../cache/lookups.js";
import type { Emitter } from "../emitter.js";
import { broken } from "../errors.js";
import type * as wire from "../generated/wire.js";
import { Ball, chunkKey, isInWorld, MAX_VIEW_RADIUS, takePosition } from "../positions.js";
import { ORIGIN } from "../transform.js";
import { Reader } from "../wire/bytes.js";
import { DENSE, LIGHT_RUN, OFFER, RUN } from "../wire/chunk.js";
import { chunkRecords, deltaRecords } from "../wire/records.js";
import { Grid } from "./grid.js";
import { Offers } from "./offers.js";
import type { BlockTable } from "./table.js";

/** The largest view has under 150,000. */
const MAX_CHUNKS = 200_000;
const TOO_MANY = "the server sends more chunks than any view has, or does not unload those that leave it";

/** The ways in which chunks may come, beside the plain ones. */
export interface Forms {
  isDense: boolean;
  hasLight: boolean;
  /** Present if offers were granted. */
  lookups: Lookups | undefined;
}

/** The world's chunks that are in view, with their light. */
export class Landscape {
  readonly grid: Grid;
  readonly offers: Offers | undefined;
  #ball: Ball | undefined;
  /** All that the server has sent and not unloaded, with those that it can't read. */
  readonly #sent = new Map<number, Vec3>();
  #missing = 0;

  constructor(
    table: BlockTable,
    private readonly forms: Forms,
    private readonly events: Emitter,
  ) {
    this.grid = new Grid(table, false, (position, cells) =>
      events.push("chunk", cells ? { position, cells } : { position }),
    );
    this.offers =
      forms.lookups &&
      new Offers(forms.lookups, forms.hasLight, (chunk, light) => {
        this.grid.put(chunk, true);
        if (light) this.grid.putLight(light, true);
        this.#arrived(chunk.position);
      });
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
      this.offers?.forget(position);
      this.#drop(position);
    }
    const ball = (this.#ball = new Ball([x, y, z], radius));
    this.#missing = ball.total;
    for (const position of this.#sent.values()) if (ball.contains(position)) this.#missing--;
  }

  /** Returns how many chunks came. */
  addChunks({ data, light }: wire.Chunks): number {
    const { grid, offers } = this;
    const { isDense } = this.forms;
    /** The bytes of this frame's chunks, and of their light. */
    const fresh = new Map<number, [chunk: Uint8Array, light?: Uint8Array]>();
    let [count, records] = [0, 0];
    for (const record of chunkRecords(data, isDense ? RUN : -1)) {
      const { position, bytes } = record;
      const key = chunkKey(...position);
      if (!this.#ball?.contains(position)) broken("a chunk lies outside the view");
      offers?.giveUp(position);
      offers?.forget(position);
      fresh.delete(key);
      if (offers && bytes[0] === OFFER) {
        this.#drop(position);
        if (this.#sent.delete(key)) this.#missing++;
        offers.seek(record);
      } else {
        if (bytes.length > 0) {
          grid.put(record, isDense);
          fresh.set(key, [bytes]);
          count++;
        } else {
          this.#drop(position);
        }
        this.#arrived(position);
      }
      if (Math.max(++records, this.#sent.size + (offers?.size ?? 0)) > MAX_CHUNKS) broken(TOO_MANY);
    }
    records = 0;
    for (const record of chunkRecords(light, isDense ? LIGHT_RUN : -1)) {
      const { position, bytes } = record;
      if (++records > MAX_CHUNKS) broken(TOO_MANY);
      if (offers?.giveUp(position)) continue;
      const parts = fresh.get(chunkKey(...position));
      if (parts) parts[1] = bytes;
      if (grid.putLight(record, isDense && !!parts)) this.events.push("light", { position });
    }
    for (const parts of fresh.values()) if (parts[0][0] === DENSE) offers?.keep(...parts);
    return count;
  }

  applyDeltas({ data, light }: wire.Deltas): void {
    for (const record of deltaRecords(data)) {
      this.offers?.giveUp(record.position);
      this.grid.applyDelta(record);
    }
    for (const record of deltaRecords(light)) {
      this.offers?.giveUp(record.position);
      const rows = this.grid.applyLightDelta(record);
      if (rows) this.events.push("light", { position: record.position, rows });
    }
  }

  #arrived(position: Vec3): void {
    const key = chunkKey(...position);
    // The view may have moved on from a chunk that was looked up, and not have unloaded it yet.
    if (!this.#sent.has(key) && this.#ball!.contains(position)) this.#missing--;
    this.#sent.set(key, position);
  }

  #drop(position: Vec3): void {
    if (this.grid.drop(position)) this.events.push("unload", { position });
  }
}
