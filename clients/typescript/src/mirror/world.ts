import type { Vec3 } from "../api/geometry.js";
import type { World } from "../api/world.js";
import { checkPoint } from "../arguments.js";
import { invalid } from "../errors.js";
import { chunkOf, indexOf } from "../positions.js";
import { valueAt } from "../wire/chunk.js";
import type { Mirror } from "./mirror.js";
import { byId } from "./node.js";

/** What a program reads: one object over the mirror of whichever epoch is the present one. */
export function worldOf(source: { readonly mirror: Mirror }): World {
  const world: World = {
    block(cell: Vec3, grid = 0) {
      checkPoint(cell);
      const { mirror } = source;
      return grid === 0 || mirror.nodes.byId.get(grid)?.hasBlocks
        ? mirror.grid(grid)!.block(cell)
        : undefined;
    },
    definition: (cell, grid) => world.definitions[world.idOf(world.block(cell, grid) ?? "") ?? -1],
    light(cell) {
      checkPoint(cell);
      const [light, at] = [world.chunk(chunkOf(cell))?.light, indexOf(cell)];
      return light?.map((channel) => valueAt(channel, at)) as ReturnType<World["light"]>;
    },
    chunk(position, grid = 0) {
      checkPoint(position);
      return source.mirror.grid(grid)?.chunk(position);
    },
    chunks: () => source.mirror.landscape.grid.chunks(),
    patch: (level, x, z) => source.mirror.horizon.patch(level, x, z),
    patches: () => source.mirror.horizon.patches(),
    idOf: (key) => source.mirror.table.ids.get(key),
    node: (id) => source.mirror.nodes.byId.get(id),
    find(name) {
      return [...source.mirror.nodes.byId.values()]
        .filter((node) => name && node.name === name)
        .sort(byId)[0];
    },
    castRay(origin, direction, reach) {
      [origin, direction].forEach(checkPoint);
      if (typeof reach !== "number") invalid("a ray needs a reach, in blocks");
      return source.mirror.castRay(origin, direction, reach);
    },
    get keys() {
      return source.mirror.table.keys;
    },
    get definitions() {
      return source.mirror.table.definitions;
    },
    get view() {
      return source.mirror.landscape.view;
    },
    get ambient() {
      return source.mirror.setting.ambient;
    },
    get bounds() {
      return source.mirror.bounds;
    },
    get nodes() {
      return source.mirror.nodes.byId;
    },
    get player() {
      return source.mirror.nodes.own;
    },
    get schemas() {
      return source.mirror.setting.schemas;
    },
  };
  return world;
}
