import type { Chunk, ChunkIds } from "../api/blocks.js";
import type { Vec3 } from "../api/geometry.js";
import { broken } from "../errors.js";
import { chunkKey, chunkOf, indexOf } from "../positions.js";
import { applyLightDelta, decodeChunk, decodeDelta, decodeLight, patched, valueAt } from "../wire/chunk.js";
import { deriveLevels } from "../wire/derived.js";
import type { ChunkRecord, DeltaRecord } from "../wire/records.js";
import type { BlockTable } from "./table.js";

export type Cells = readonly (readonly [cell: Vec3, block: string])[];

interface Held {
  /** With the guesses written in. */
  chunk: Chunk;
  /** As the server last told them. */
  ids: ChunkIds;
  /** A structure's chunk that only guesses have made has none. */
  version?: number;
  lightVersion?: number;
}

/** A cell's guesses, oldest first. */
type Guesses = { request: number; block: string }[];

/**
 * The chunks of the world or of a structure. This client's unconfirmed edits lie over them as guesses, so undoing
 * one needs nothing from the server.
 */
export class Grid {
  readonly #held = new Map<number, Held>();
  readonly #guesses = new Map<number, Map<number, Guesses>>();
  /** A walker reads the same chunk over and over. */
  #lastKey = -1;
  #last: Held | undefined;

  constructor(
    private readonly table: BlockTable,
    /** Whether a chunk that was not sent is air. */
    private readonly isSparse: boolean,
    private readonly changed: (position: Vec3, cells?: number[]) => void,
  ) {}

  get size(): number {
    return this.#held.size;
  }

  chunk(position: Vec3): Chunk | undefined {
    return this.#held.get(chunkKey(...position))?.chunk;
  }

  *chunks(): Generator<Chunk> {
    for (const { chunk } of this.#held.values()) yield chunk;
  }

  /** The id in a cell, whose numbers are whole. */
  readonly id = (x: number, y: number, z: number): number | undefined => {
    const key = chunkKey(Math.floor(x / 16), Math.floor(y / 16), Math.floor(z / 16));
    if (key !== this.#lastKey || !this.#last) [this.#lastKey, this.#last] = [key, this.#held.get(key)];
    if (!this.#last) return this.isSparse ? 0 : undefined;
    return valueAt(this.#last.chunk.ids, ((y & 15) << 8) | ((z & 15) << 4) | (x & 15));
  };

  /** A guess may have a key that the table lacks, which no id can show. */
  block(point: Vec3): string | undefined {
    const id = this.id(Math.floor(point[0]), Math.floor(point[1]), Math.floor(point[2]));
    if (id === undefined) return undefined;
    const guesses = this.#guesses.get(chunkKey(...chunkOf(point)))?.get(indexOf(point));
    return guesses?.at(-1)?.block ?? this.table.keys[id];
  }

  put({ position, version, bytes }: ChunkRecord, mayBeDense = false): void {
    const key = chunkKey(...position);
    const ids = decodeChunk(bytes, this.table.keys.length, mayBeDense);
    const old = this.#held.get(key);
    const chunk = { ...old?.chunk, position, ids: this.#guessed(key, ids) };
    this.#held.set(key, { chunk, ids, version, lightVersion: old?.lightVersion });
    this.#last = undefined;
    this.changed(position);
  }

  /** Returns whether it was held. */
  drop(position: Vec3): boolean {
    this.#last = undefined;
    return this.#held.delete(chunkKey(...position));
  }

  applyDelta({ position, from, version, bytes }: DeltaRecord): void {
    const key = chunkKey(...position);
    const held = this.#held.get(key);
    // Otherwise an unload or a newer copy has overtaken the delta.
    if (held?.version !== from) return;
    const cells = decodeDelta(bytes, this.table.keys.length);
    [held.ids, held.version] = [patched(held.ids, cells), version];
    // The table may have gained the key of a guess, which then shows too.
    this.#show(key, held, new Set([...cells.keys(), ...(this.#guesses.get(key)?.keys() ?? [])]));
  }

  /** Returns whether the chunk had light before. Only light that came with the blocks `mayBeDerived`. */
  putLight({ position, version, bytes }: ChunkRecord, mayBeDerived: boolean): boolean {
    const held = this.#held.get(chunkKey(...position)) ?? broken("light came before its chunk");
    const hadLight = !!held.chunk.light;
    const derive = (seeds: Uint8Array, channel: number) =>
      deriveLevels(seeds, channel, held.ids, this.table.definitions);
    const light = decodeLight(bytes, mayBeDerived ? derive : undefined);
    [held.chunk, held.lightVersion] = [{ ...held.chunk, light }, version];
    return hadLight;
  }

  /** Returns the rows that changed, unless the delta was overtaken. */
  applyLightDelta({ position, from, version, bytes }: DeltaRecord): number[] | undefined {
    const held = this.#held.get(chunkKey(...position));
    if (held?.lightVersion !== from) return undefined;
    const [light, rows] = applyLightDelta(held.chunk.light!, bytes);
    [held.chunk, held.lightVersion] = [{ ...held.chunk, light }, version];
    return rows;
  }

  guess(request: number, cells: Cells): void {
    this.#revise(cells, (guesses, block) => [...guesses, { request, block }]);
  }

  dropGuess(request: number, cells: Cells): void {
    this.#revise(cells, (guesses) => guesses.filter((guess) => guess.request !== request));
  }

  #revise(cells: Cells, revise: (guesses: Guesses, block: string) => Guesses): void {
    const touched = new Map<number, { position: Vec3; indices: Set<number> }>();
    for (const [cell, block] of cells) {
      const [position, index] = [chunkOf(cell), indexOf(cell)];
      const key = chunkKey(...position);
      if (key < 0) continue;
      const all = this.#guesses.get(key) ?? new Map<number, Guesses>();
      const guesses = revise(all.get(index) ?? [], block);
      if (guesses.length > 0) all.set(index, guesses);
      else all.delete(index);
      if (all.size > 0) this.#guesses.set(key, all);
      else this.#guesses.delete(key);
      if (!touched.has(key)) touched.set(key, { position, indices: new Set() });
      touched.get(key)!.indices.add(index);
    }
    for (const [key, { position, indices }] of touched) {
      if (this.isSparse && !this.#held.has(key)) this.#held.set(key, { chunk: { position, ids: 0 }, ids: 0 });
      const held = this.#held.get(key);
      if (!held) continue;
      this.#show(key, held, indices);
      if (held.version === undefined && !this.#guesses.has(key)) this.drop(position);
    }
  }

  /** A delta that only confirms a guess changes nothing that is shown, and so costs a renderer no work. */
  #show(key: number, held: Held, indices: Iterable<number>): void {
    const ids = this.#guessed(key, held.ids);
    const before = held.chunk;
    const cells = [...indices].filter((index) => valueAt(ids, index) !== valueAt(before.ids, index));
    if (cells.length === 0) return;
    held.chunk = { ...before, ids };
    this.changed(before.position, cells);
  }

  #guessed(key: number, ids: ChunkIds): ChunkIds {
    const guessed = this.#guesses.get(key);
    if (!guessed) return ids;
    const cells = new Map<number, number>();
    for (const [index, guesses] of guessed) {
      const id = this.table.ids.get(guesses.at(-1)!.block);
      if (id !== undefined) cells.set(index, id);
    }
    return patched(ids, cells);
  }
}
