// The blocks that are drawn with a node: its own, and the one in its hand.

import * as THREE from "three";
import type { Vec3, World, WorldNode } from "worldd-client";
import { Grid } from "../grid";
import type { Materials, StyleUniforms } from "../materials";
import type { Content } from "../mesh/cells";
import { AIR, type Terrain } from "../terrain";
import type { Workers } from "../workers";
import type { Coat } from "./coat";
import { peaksOf } from "./peaks";

/** What it takes to draw blocks. */
export interface Masonry {
  readonly world: World;
  readonly workers: Workers;
  readonly terrain: Terrain;
  readonly materials: Materials;
}

/** Takes a cell to a small block that lies on the thumb's side of a hand. */
const IN_HAND = new THREE.Matrix4().makeScale(0.26, 0.26, 0.26).setPosition(-0.13, 0.04, -0.2);

export class Blocks {
  /** It is in the node's frame. */
  readonly object = new THREE.Group();
  private structure?: Grid;
  private held?: Grid;
  private heldId = 0;
  private knownPeaks?: Vec3[];

  constructor(
    private readonly node: WorldNode,
    private readonly coat: Coat,
    private readonly masonry: Masonry,
  ) {}

  get isSettled(): boolean {
    return this.structure?.isSettled !== false && this.held?.isSettled !== false;
  }

  /** Those of its own blocks that it takes its light from. */
  get peaks(): Vec3[] {
    return (this.knownPeaks ??= peaksOf(this.node.chunks()));
  }

  /** Notes that a chunk of its own has changed. */
  touch(position: Vec3): void {
    const { world } = this.masonry;
    this.structure ??= this.gridOf((at) => world.chunk(at, this.node.id) ?? AIR, this.coat.style);
    this.structure.touch(position);
    this.knownPeaks = undefined;
  }

  /** The block's id may come after the trait that names it, so this looks in each frame. */
  hold(findHand: () => THREE.Matrix4 | undefined): void {
    const key = this.node.traits.held?.block;
    const id = (typeof key === "string" && this.masonry.world.idOf(key)) || 0;
    if (id !== this.heldId) {
      this.heldId = id;
      const chunk = (at: Vec3) =>
        at.some(Boolean) ? AIR : { ids: new Uint32Array(4096).fill(this.heldId, 0, 1) };
      // In a team's colour, it would look like another block.
      this.held ??= this.gridOf(chunk, { opacity: this.coat.style.opacity });
      this.held.touch([0, 0, 0], [1, 1, 1], [1, 1, 1]);
    }
    if (!this.held) return;
    const { object } = this.held;
    const hand = id ? findHand() : undefined;
    object.visible = !!hand;
    hand?.multiply(IN_HAND).decompose(object.position, object.quaternion, object.scale);
  }

  dispose(): void {
    for (const grid of [this.structure, this.held]) grid?.dispose();
  }

  private gridOf(chunk: (position: Vec3) => Content, style: Partial<StyleUniforms>): Grid {
    const { workers, terrain, materials } = this.masonry;
    const grid = new Grid(
      workers,
      { table: terrain.table, chunk },
      materials.blocks(this.coat.light, 1, style),
    );
    this.coat.fade(grid.materials);
    this.object.add(grid.object);
    return grid;
  }
}
