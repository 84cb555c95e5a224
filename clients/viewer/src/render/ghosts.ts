// See-through copies of volumes, to show where a paste would go.

import type * as THREE from "three";
import type { ChunkIds, Rgb, Vec3, World } from "worldd-client";
import { Grid } from "./grid";
import { type Materials, openSky } from "./materials";
import type { Content } from "./mesh/cells";
import { ALL_FACES, CLOCKWISE, CORNER_U, CORNER_V, U_AXIS, V_AXIS } from "./mesh/faces";
import type { Drawn } from "./mesh/looks";
import { AIR } from "./terrain";
import { type Tiles, WHITE } from "./tiles";
import type { Workers } from "./workers";

/** A chunk of a volume: 4,096 indices into its keys, or one for all. Cell x, y, z has the index 256y + 16z + x. */
export interface GhostChunk {
  position: Vec3;
  ids: ArrayLike<number> | number;
}

/** Flat colours by key, for blocks that the world has no definition of. */
export type Colors = Readonly<Record<string, Rgb>>;

const OPACITY = 0.72;
const UNKNOWN: Rgb = [190, 200, 214];
/** Of chunks that are not all air. */
const MAX_CHUNKS = 8192;

export class Ghosts {
  private readonly grids = new Map<THREE.Object3D, Grid>();

  constructor(
    private readonly world: World,
    private readonly workers: Workers,
    private readonly tiles: Tiles,
    private readonly materials: Materials,
  ) {}

  async make(chunks: Iterable<GhostChunk>, keys: readonly string[], colors: Colors): Promise<THREE.Object3D> {
    const filled = [...chunks].filter(({ ids }) => ids !== 0);
    if (filled.length > MAX_CHUNKS) {
      throw new RangeError(`A preview of ${filled.length} chunks is over the limit of ${MAX_CHUNKS}.`);
    }
    const table = this.workers.newTable();
    this.workers.learn(table, this.looksOf(keys, colors));
    const contents = new Map<string, Content>(filled.map((it) => [it.position.join(), { ids: idsOf(it) }]));
    const chunk = (position: Vec3) => contents.get(position.join()) ?? AIR;
    // It is as bright as under a lamp, so that it shows at night too.
    const light = openSky();
    light.value.setScalar(0.8).setX(1);
    const grid = new Grid(this.workers, { table, chunk }, this.materials.blocks(light, OPACITY));
    for (const { position } of filled) grid.touch(position, [1, 1, 1], [14, 14, 14]);
    if (!grid.isSettled) await new Promise<void>((resolve) => (grid.onSettled = resolve));
    this.workers.forget(table);
    contents.clear();
    this.grids.set(grid.object, grid);
    return grid.object;
  }

  release(object: THREE.Object3D): void {
    this.grids.get(object)?.dispose();
    this.grids.delete(object);
  }

  dispose(): void {
    for (const object of this.grids.keys()) this.release(object);
  }

  /** The server defines only the blocks that its world has met. Another state of the same block is the next best. */
  private looksOf(keys: readonly string[], colors: Colors): Drawn[] {
    const { world } = this;
    const nameOf = (key: string) => key.split("[")[0]!;
    const byName = new Map(world.definitions.map((block) => [nameOf(block.key), block]));
    const blocks = keys.map((key) => world.definitions[world.idOf(key) ?? -1] ?? byName.get(nameOf(key)));
    const known = this.tiles.place(blocks.filter((block) => block !== undefined)).values();
    return keys.map((key, id) => (blocks[id] ? known.next().value! : plainCube(key, colors)));
  }
}

function idsOf({ ids }: GhostChunk): ChunkIds {
  return typeof ids === "number" || ids instanceof Uint16Array ? ids : Uint32Array.from(ids);
}

/** A cube in the colour that is given for its key, or that the key names, or else a pale one. */
function plainCube(key: string, colors: Colors): Drawn {
  const hex = Number.parseInt(/^color:([0-9a-f]{6})$/i.exec(key)?.[1] ?? "", 16);
  const named: Rgb = Number.isNaN(hex) ? UNKNOWN : [hex >> 16, (hex >> 8) & 255, hex & 255];
  const tint = Object.hasOwn(colors, key) ? colors[key]! : named;
  const quads = ([0, 1, 2, 3, 4, 5] as const).map((face) => {
    const order = (CLOCKWISE >> face) & 1 ? [3, 2, 1, 0] : [0, 1, 2, 3];
    const uv = order.map((corner) => [CORNER_U[corner]!, CORNER_V[corner]!] as const);
    const corners = uv.map(([u, v]): Vec3 => {
      const along = (axis: number) => (axis === U_AXIS[face] ? u : axis === V_AXIS[face] ? v : face & 1);
      return [along(0), along(1), along(2)];
    });
    return { corners, uv, tint, cull: face, ...WHITE };
  });
  const mode = key === "air" ? "invisible" : "opaque";
  const opacity = key === "air" ? 0 : 15;
  return {
    key,
    mode,
    hiding: "all",
    covers: ALL_FACES,
    emission: [0, 0, 0],
    opacity,
    liquid: false,
    isSolid: true,
    quads,
  };
}
