import type { BlockDefinition, Chunk } from "./blocks.js";
import type { Face, Transform, Vec3 } from "./geometry.js";
import type { Fields, Schemas } from "./schemas.js";

/**
 * The chunks and nodes in view, with this client's own edits and writes shown at once. It is one object for the
 * client's whole life. A `grid` is 0 for the world, as by default, or the id of a node that has blocks.
 */
export interface World {
  /** The key of the block in the cell at a point. It is `undefined`, not air, if that is not loaded. */
  block(cell: Vec3, grid?: number): string | undefined;
  /** How that block looks and acts. */
  definition(cell: Vec3, grid?: number): BlockDefinition | undefined;
  /** Levels from 0 to 15. `undefined` means not known, not dark. */
  light(cell: Vec3): [sky: number, red: number, green: number, blue: number] | undefined;
  /** A loaded chunk, by its position in chunks. A structure's chunks of air are mostly absent. */
  chunk(position: Vec3, grid?: number): Chunk | undefined;
  /** The world's loaded chunks, in no order. */
  chunks(): Iterable<Chunk>;
  /** A loaded patch of the horizon. */
  patch(level: number, x: number, z: number): HorizonPatch | undefined;
  /** The horizon's loaded patches, in no order. */
  patches(): Iterable<HorizonPatch>;

  /** Block keys by id. Id 0 is `air`. The list only grows, until a `reset` replaces it. */
  readonly keys: readonly string[];
  /** Definitions by id, or none if they were not asked for. */
  readonly definitions: readonly BlockDefinition[];
  /** The id of a key, as the table spells it. */
  idOf(key: string): number | undefined;

  /** The ball of chunks that the server sends, once it has named one. */
  readonly view: View | undefined;
  /** The level of the darkest shade, from 0 to 15, or `undefined` if the world has no light. */
  readonly ambient: number | undefined;
  /** The border that x and z stay within on both sides of 0, and the lowest height. */
  readonly bounds: { readonly border: number; readonly lowest: number };

  /** All nodes in view by id, the player's own too. */
  readonly nodes: ReadonlyMap<number, WorldNode>;
  node(id: number): WorldNode | undefined;
  /** The player's own node, which arrives just after the login. */
  readonly player: WorldNode | undefined;
  /** The node with a name. Of several, it is the oldest. */
  find(name: string): WorldNode | undefined;
  readonly schemas: Schemas;

  /**
   * The first selection box that a ray meets within `reach`, of the world or of a structure where that is shown.
   * A ray ends at a chunk that is not loaded.
   */
  castRay(origin: Vec3, direction: Vec3, reach: number): RayHit | undefined;
}

export interface View {
  /** In chunks. */
  readonly center: Vec3;
  readonly radius: number;
  /** How many chunks it has, and how many of those have yet to arrive. */
  readonly total: number;
  readonly missing: number;
}

/**
 * A square of 32 by 32 spots of far land, seen from above. It starts at the block `32 * spotSize * x` along X, and
 * likewise along Z. It is plain data, and any change makes a new object.
 */
export interface HorizonPatch {
  /** From 0 to 6. Its four children have the level below, at `2x` or `2x + 1` and `2z` or `2z + 1`. */
  readonly level: number;
  readonly x: number;
  readonly z: number;
  /** In blocks: `4 * 2 ** level`. */
  readonly spotSize: number;
  /** Each spot's top block, or 0 where there is nothing. Spot `x, z` has the index `32z + x`. */
  readonly ids: Uint32Array;
  /** The y of each of those blocks. */
  readonly heights: Int16Array;
}

/** A thing that is not a block. The object follows the node until it is removed, or the world is reset. */
export interface WorldNode {
  /** It lasts as long as the node, also across connections. */
  readonly id: number;
  /** Empty if it has none. A player's name is `traits.player.name`. */
  readonly name: string;
  readonly tags: readonly string[];
  /** Whether this player owns it. */
  readonly isOurs: boolean;
  readonly parent: WorldNode | undefined;
  /** Those in view, oldest first. */
  readonly children: readonly WorldNode[];
  /** The body that it rides. */
  readonly carrier: WorldNode | undefined;
  /** Where it is in the world, as the server last said. To draw it, use `client.shown`. */
  readonly transform: Transform;
  /** The same in the frame of its parent or carrier. */
  readonly localTransform: Transform;
  /** Its traits' fields by name, without those that are hidden from this player. Any change makes a new object. */
  readonly traits: { readonly [trait: string]: Fields | undefined };
  /** Whether it has blocks of its own, and all have arrived. */
  readonly hasBlocks: boolean;
  /** The chunks of those blocks, in its frame. All others are air. */
  chunks(): Iterable<Chunk>;
}

/** Where a ray enters a block. */
export interface RayHit {
  readonly cell: Vec3;
  /** 0, or the id of the structure that the cell is in. */
  readonly grid: number;
  /** The side that the ray enters by, in the cell's own frame. */
  readonly face: Face;
  /** Whether it does so in the cell's upper half. */
  readonly upperHalf: boolean;
  /** The place in the world. */
  readonly point: Vec3;
  readonly distance: number;
}
