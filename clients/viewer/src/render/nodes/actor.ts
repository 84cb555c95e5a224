// All that is drawn for one node: a figure with its name, a body's shape, and its own blocks.

import * as THREE from "three";
import type { Transform, Vec3, World, WorldNode } from "worldd-client";
import { rgb } from "../daylight";
import { Grid } from "../grid";
import { type Materials, openSky } from "../materials";
import type { Content } from "../mesh/cells";
import { AIR, type Terrain } from "../terrain";
import type { Workers } from "../workers";
import { Figure } from "./figure";
import { peaksOf } from "./peaks";
import { geometryOfShape, type Shape } from "./shapes";
import { NameTag } from "./tag";

/** What actors need of the stage. */
export interface Backstage {
  world: World;
  workers: Workers;
  terrain: Terrain;
  materials: Materials;
}

const COLORS = [0xd9534f, 0xe8963c, 0xd8b93e, 0x5fae57, 0x38a89d, 0x4a8fdc, 0x8a6fd6, 0xd06aa8];
const NEAR_ORIGIN: Vec3[] = [
  [0, 0.1, 0],
  [0, 1.1, 0],
];

export class Actor {
  readonly object = new THREE.Group();
  /** Whether the node had blocks when this was made. If that changes, it gets a new actor. */
  readonly hasBlocks: boolean;
  private readonly light = openSky();
  private readonly material: THREE.Material;
  private figure?: Figure;
  private tag?: NameTag;
  private body?: THREE.Mesh;
  private structure?: Grid;
  private held?: Grid;
  /** Of its blocks, or `undefined` if those have changed. */
  private peaks?: Vec3[];
  /** What the parts were made from, to tell when they are out of date. */
  private made = { figure: "", shape: "", held: 0 };
  private traits?: WorldNode["traits"];
  private isPlaced = false;

  constructor(
    readonly node: WorldNode,
    private readonly stage: Backstage,
  ) {
    this.object.name = `node ${node.id}`;
    this.material = stage.materials.solid(this.light);
    this.hasBlocks = node.hasBlocks;
    for (const { position } of node.chunks()) this.touch(position);
  }

  /** Whether a node has anything to draw. */
  static isSeen({ traits, hasBlocks }: WorldNode): boolean {
    return hasBlocks || !!(traits.player ?? traits.walker) || (!!traits.body && !traits.body.sensor);
  }

  get isSettled(): boolean {
    return this.isPlaced && [this.structure, this.held].every((grid) => grid?.isSettled !== false);
  }

  /** The meshes that a ray can pick. Blocks are picked by the client's own rays. */
  get solids(): THREE.Object3D[] {
    return [
      ...(this.figure?.object.visible ? this.figure.object.children : []),
      ...(this.body ? [this.body] : []),
    ];
  }

  /** Notes that a chunk of its blocks has changed. */
  touch(position: Vec3): void {
    if (!this.hasBlocks) return;
    this.structure ??= this.gridOf(this.object, (at) => this.stage.world.chunk(at, this.node.id) ?? AIR);
    this.structure.touch(position);
    this.peaks = undefined;
  }

  /** `footing` is where it stands on what carries it, and `eye` is from its origin, along the world's axes. */
  update(shown: Transform, footing: Vec3, eye: THREE.Vector3, seconds: number): void {
    if (this.traits !== this.node.traits) this.dress();
    this.hold();
    this.object.quaternion.fromArray(shown.rotation);
    this.figure?.pose(shown, footing, seconds);
    // Players pass through each other, and all begin at one spawn. None should look at the inside of a head.
    const holdsEye = !!this.figure?.contains(eye);
    if (this.figure) this.figure.object.visible = !holdsEye;
    this.tag?.seeFrom(holdsEye ? Infinity : eye.length());
    const light = this.lightAround(shown.position);
    if (light) this.light.value.lerp(light, this.isPlaced ? Math.min(8 * seconds, 1) : 1);
    this.isPlaced = true;
  }

  dispose(): void {
    this.object.removeFromParent();
    for (const part of [this.figure, this.tag, this.body?.geometry, this.material]) part?.dispose();
    for (const grid of [this.structure, this.held]) grid?.dispose();
  }

  /** The brightest of a few cells, since a node's origin may be inside the ground. */
  private lightAround([x, y, z]: Vec3): THREE.Vector4 | undefined {
    const peaks = (this.peaks ??= peaksOf(this.node.chunks())).map((peak) =>
      new THREE.Vector3(...peak).applyQuaternion(this.object.quaternion).toArray(),
    );
    let brightest: THREE.Vector4 | undefined;
    for (const [east, up, south] of [...NEAR_ORIGIN, ...peaks]) {
      const levels = this.stage.world.light([x + east, y + up, z + south]);
      if (levels) (brightest ??= new THREE.Vector4(0, 0, 0, 0)).max(new THREE.Vector4(...levels));
    }
    return brightest?.divideScalar(15);
  }

  private dress(): void {
    const { player, walker, body } = (this.traits = this.node.traits);
    const [name, width, height] = [String(player?.name ?? ""), sizeOf(walker?.width), sizeOf(walker?.height)];
    const figure = player || walker ? JSON.stringify([name, width, height]) : "";
    if (figure !== this.made.figure) {
      for (const part of [this.figure, this.tag]) {
        part?.object.removeFromParent();
        part?.dispose();
      }
      const color = colorOf(String(player?.id ?? this.node.name));
      this.figure = figure ? new Figure(this.material, color, !!player, width, height) : undefined;
      this.tag = name && this.node !== this.stage.world.player ? new NameTag(name) : undefined;
      this.tag?.object.position.setY((height ?? 1.8) + 0.15);
      for (const part of [this.figure, this.tag]) if (part) this.object.add(part.object);
      if (this.held) this.figure?.hand.add(this.held.object);
    }

    const shape = body && !body.sensor ? JSON.stringify(body.shape) : "";
    if (shape !== this.made.shape) {
      this.body?.removeFromParent().geometry.dispose();
      const color = colorOf(this.node.tags[0] ?? (this.node.name || String(this.node.id)));
      const geometry = shape ? geometryOfShape(body!.shape as unknown as Shape, color) : undefined;
      this.body = geometry && new THREE.Mesh(geometry, this.material);
      if (this.body) this.object.add(this.body);
    }
    Object.assign(this.made, { figure, shape });
  }

  /** The block's id may come after the trait that names it, so this looks in each frame. */
  private hold(): void {
    const key = this.node.traits.held?.block;
    const id = (typeof key === "string" && this.stage.world.idOf(key)) || 0;
    if (id === this.made.held || !this.figure) return;
    this.made.held = id;
    this.held ??= this.gridOf(this.figure.hand, (at) =>
      at.some(Boolean) ? AIR : { ids: new Uint32Array(4096).fill(this.made.held, 0, 1) },
    );
    this.held.touch([0, 0, 0], [1, 1, 1], [1, 1, 1]);
  }

  private gridOf(parent: THREE.Object3D, chunk: (position: Vec3) => Content): Grid {
    const { workers, terrain, materials } = this.stage;
    const grid = new Grid(workers, { table: terrain.table, chunk }, materials.blocks(this.light));
    parent.add(grid.object);
    return grid;
  }
}

function sizeOf(value: unknown): number | undefined {
  return typeof value === "number" && value > 0 ? value : undefined;
}

/** The same colour for the same text, on every client. */
function colorOf(text: string): THREE.Vector3 {
  const hash = [...text].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)!) % 65_521, 7);
  return rgb(COLORS[hash % COLORS.length]!);
}
