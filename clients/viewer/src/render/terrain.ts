// Keeps the world's grid, and the workers' table of its blocks, in step with the client.

import type { Client, Vec3 } from "worldd-client";
import { Grid } from "./grid";
import { Cover } from "./horizon/cover";
import { type Paint, paintOf } from "./horizon/paints";
import { type Materials, openSky } from "./materials";
import type { Content } from "./mesh/cells";
import type { Tiles } from "./tiles";
import type { Workers } from "./workers";

/** The height of the world's highest chunks. None is sent above them, where all is open sky. */
const HIGHEST_CHUNK = 127;
export const AIR: Content = { ids: 0 };

export class Terrain {
  readonly grid: Grid;
  /** The workers' table of the world's blocks, which its structures share. */
  table: number;
  /** For the horizon: how each block looks from afar, and which chunks are on the screen. */
  readonly paints: (Paint | undefined)[] = [];
  readonly cover = new Cover();
  private hasChunks = false;
  private readonly stops: (() => void)[];

  constructor(
    private readonly client: Client,
    private readonly workers: Workers,
    private readonly tiles: Tiles,
    materials: Materials,
  ) {
    this.table = workers.newTable();
    const grid = (this.grid = new Grid(workers, this, materials.blocks(openSky())));
    this.stops = [
      client.on("reset", () => this.reset()),
      client.on("blocks", () => this.learn()),
      client.on("chunk", ({ position, cells }) => {
        this.hasChunks = true;
        if (cells) grid.touch(position, ...boundsOf(cells), true);
        else grid.touch(position);
      }),
      client.on("light", ({ position, rows }) => {
        if (rows) grid.touch(position, ...boundsOf(rows.flatMap((row) => [16 * row, 16 * row + 15])), true);
        else grid.touch(position);
      }),
      // The faces that its neighbours turn to it can stay, since they are still right.
      client.on("unload", ({ position }) => grid.touch(position, [1, 1, 1], [14, 14, 14])),
    ];
    this.load();
  }

  /** Whether the whole view has come and has its meshes. The client may hold chunks that it has yet to tell of. */
  get isComplete(): boolean {
    return this.hasChunks && this.client.hasView && this.grid.isSettled;
  }

  chunk(position: Vec3): Content {
    return position[1] > HIGHEST_CHUNK ? AIR : this.client.world.chunk(position);
  }

  isLoading(): boolean {
    return this.client.world.view?.missing !== 0;
  }

  onShown(position: Vec3, isShown: boolean): void {
    if (position[1] <= HIGHEST_CHUNK) this.cover.set(position, isShown);
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    this.grid.dispose();
  }

  private reset(): void {
    this.grid.clear();
    this.cover.clear();
    this.workers.forget(this.table);
    this.table = this.workers.newTable();
    // Or the pictures of each room and of each reload would pile up, until the texture had no layer left.
    this.tiles.clear();
    [this.paints.length, this.hasChunks] = [0, false];
    this.load();
  }

  private load(): void {
    this.learn();
    for (const { position } of this.client.world.chunks()) {
      this.hasChunks = true;
      this.grid.touch(position);
    }
  }

  private learn(): void {
    const fresh = this.client.world.definitions.slice(this.paints.length);
    if (fresh.length === 0) return;
    const blocks = this.tiles.place(fresh);
    for (const block of blocks) this.paints.push(paintOf(block));
    this.workers.learn(this.table, blocks);
  }
}

/** The lowest and the highest corner of some cells of a chunk. */
function boundsOf(cells: readonly number[]): [Vec3, Vec3] {
  const corner = (pick: (a: number, b: number) => number, start: number): Vec3 => {
    const along = (shift: number) => cells.reduce((best, cell) => pick(best, (cell >> shift) & 15), start);
    return [along(0), along(8), along(4)];
  };
  return [corner(Math.min, 15), corner(Math.max, 0)];
}
