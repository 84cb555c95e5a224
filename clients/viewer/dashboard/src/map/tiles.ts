// The pictures of the ground. The daemon generates what is not stored to draw one, so they are asked for sparingly.

import { type Api, route } from "../api";

/** The side of a tile, in blocks. */
export const SIDE = 128;

/** Of the tiles in view, only this many around its middle are fetched. */
const MAX_WANTED = 60;
const MAX_KEPT = 512;

/** A tile is fetched again after an edit anywhere, but not sooner than this. */
const FRESH_MS = 10_000;

/** After each tile, the daemon gets this many times as long without one. */
const REST = 3;

const [LOWEST, HIGHEST] = [-2048, 2047];

export interface Tile {
  x: number;
  z: number;
  picture?: ImageBitmap;
  fetchedAt: number;
  edits: number;
}

/** A part of the world, in blocks. */
export interface Area {
  west: number;
  north: number;
  east: number;
  south: number;
}

export class Tiles {
  /** The daemon's count of edits. */
  edits = 0;
  problem: unknown;
  /** The one that was fetched longest ago comes first. */
  private readonly kept = new Map<string, Tile>();
  private isFetching = false;

  /** `view` gives nothing while the map is not looked at. */
  constructor(
    private readonly api: Api,
    readonly room: string,
    private readonly view: () => Area | undefined,
    private readonly changed: () => void,
  ) {}

  all(): Iterable<Tile> {
    return this.kept.values();
  }

  /** Fetches what the view lacks, one tile at a time. */
  async fill(): Promise<void> {
    if (this.isFetching) return;
    this.isFetching = true;
    for (let tile = this.next(); tile; tile = this.next()) {
      const began = performance.now();
      await this.fetch(tile);
      if (this.problem) break;
      await new Promise((resolve) => setTimeout(resolve, Math.min(REST * (performance.now() - began), 5000)));
    }
    this.isFetching = false;
  }

  private next(): Tile | undefined {
    const area = this.view();
    const wanted = (area ? around(area) : []).map(
      ([x, z]) => this.kept.get(`${x},${z}`) ?? { x, z, fetchedAt: -Infinity, edits: NaN },
    );
    const isDue = (tile: Tile) => tile.edits !== this.edits && performance.now() - tile.fetchedAt > FRESH_MS;
    // Those that are missing come first, from the middle out.
    return wanted.filter(isDue).sort((a, b) => a.fetchedAt - b.fetchedAt || 0)[0];
  }

  private async fetch(tile: Tile): Promise<void> {
    const [{ x, z }, { edits }] = [tile, this];
    const min = [x * SIDE, LOWEST, z * SIDE].join();
    const max = [(x + 1) * SIDE - 1, HIGHEST, (z + 1) * SIDE - 1].join();
    try {
      const file = await this.api.file(route`worlds/${this.room}/map?min=${min}&max=${max}`);
      const picture = await createImageBitmap(file);
      tile.picture?.close();
      [tile.picture, tile.edits, this.problem] = [picture, edits, undefined];
    } catch (error) {
      this.problem = error;
    }
    tile.fetchedAt = performance.now();
    this.kept.delete(`${x},${z}`);
    this.kept.set(`${x},${z}`, tile);
    for (const [key, oldest] of this.kept) {
      if (this.kept.size <= MAX_KEPT) break;
      oldest.picture?.close();
      this.kept.delete(key);
    }
    this.changed();
  }
}

/** The tiles of an area that are nearest to its middle. */
function around({ west, north, east, south }: Area): [number, number][] {
  const [middleX, middleZ] = [(west + east) / 2 / SIDE, (north + south) / 2 / SIDE];
  const span = (from: number, to: number, middle: number) => {
    const first = Math.floor(Math.max(from / SIDE, middle - 8));
    const last = Math.floor(Math.min(to / SIDE, middle + 8));
    return Array.from({ length: last - first + 1 }, (_, step) => first + step);
  };
  const distance = ([x, z]: [number, number]) => Math.hypot(x + 0.5 - middleX, z + 0.5 - middleZ);
  return span(west, east, middleX)
    .flatMap((x) => span(north, south, middleZ).map((z): [number, number] => [x, z]))
    .sort((a, b) => distance(a) - distance(b))
    .slice(0, MAX_WANTED);
}
