// Draws a client's world. It knows nothing of input, of the page or of editing.

import * as THREE from "three";
import type { Client, Environment, Vec3 } from "worldd-client";
import { Atmosphere } from "./atmosphere";
import { Display } from "./display";
import { Ensemble } from "./ensemble";
import { type Colors, type GhostChunk, Ghosts } from "./ghosts";
import { Horizon } from "./horizon/horizon";
import { paintIcon } from "./icons";
import { Materials } from "./materials";
import type { NodePick } from "./nodes/cast";
import { Outline } from "./outline";
import { Props } from "./props";
import { createSky } from "./sky";
import { Terrain } from "./terrain";
import { Tiles } from "./tiles";
import { takeWorkers, type Workers } from "./workers";

/** A cell to outline: of the world, or of the structure `grid`. A hit of `castRay` is one. */
export interface Outlined {
  cell: Vec3;
  grid?: number;
}

export interface StageStats {
  /** Chunks that are held, and wait for a mesh. */
  chunksPending: number;
  /** Chunks that have a mesh. */
  chunksDrawn: number;
  /** Patches of the horizon that have a part to show, and those that wait for a mesh. */
  patchesDrawn: number;
  patchesPending: number;
  /** How far the horizon is drawn with no gap, in blocks. */
  horizonReach: number;
  drawCalls: number;
  triangles: number;
  /** The median of the latest chunks' meshing times. */
  meshMillis: number;
  /** `performance.now()` after the first frame with terrain in it. */
  firstTerrainMillis: number | undefined;
  /** Whether all that is held is drawn as it is, with its tiles. */
  isSettled: boolean;
}

/** The origin moves in such steps, and stays this near the eye, where single precision is good to 1/30,000 block. */
const ORIGIN_STEP = 256;
/** How long the last picture stays while a room that was rebuilt arrives anew. */
const MAX_HOLD_MILLIS = 1000;
/** In software the horizon slows the frames, and meshing with them, so it waits this long for the first view. */
const SOFTWARE_HORIZON_DELAY_MILLIS = 10_000;
/** Beyond the farthest horizon, from any height. It is the near plane that sets how fine depths are, and not this. */
const FAR_BLOCKS = 16_384;

export class Stage {
  readonly scene = new THREE.Scene();
  readonly camera = new THREE.PerspectiveCamera(70, 1, 0.06, FAR_BLOCKS);
  /** The point of the world that is the scene's 0, 0, 0. It follows the eye. */
  origin: Vec3 = [0, 0, 0];
  showsOwnBody = false;
  /** The id of another node that the camera looks out of, which is then not drawn. */
  seesFrom: number | undefined;
  /** Whether what the player holds is at the foot of the view, in first person. */
  showsHands = true;
  /** What takes the place of the room's own fog. */
  fog: Partial<Pick<Environment, "fog" | "fogDistance">> = {};
  /** How far to draw the land beyond the view, in blocks, if the server allows. 0 is not at all. */
  horizonBlocks = 0;
  readonly props: Props;

  private readonly display: Display;
  private readonly workers: Workers;
  private readonly atmosphere = new Atmosphere();
  private readonly sky = createSky(this.atmosphere);
  private readonly frame = new Outline();
  private readonly tiles: Tiles;
  private readonly terrain: Terrain;
  private readonly horizon: Horizon;
  private readonly ensemble: Ensemble;
  private readonly ghosts: Ghosts;
  private readonly anchors = new Map<THREE.Object3D, Vec3>();
  private eye: Vec3 = [0, 0, 0];
  private outlined?: Outlined;
  private firstTerrainMillis?: number;
  private wasSettled = false;
  /** Until when nothing is drawn, which leaves the last picture on the canvas. */
  private heldUntil = 0;
  private readonly stops: (() => void)[];

  /** Throws an Error with a plain message if there is no WebGL 2. Follows the canvas's CSS size by itself. */
  constructor(
    canvas: HTMLCanvasElement,
    private readonly client: Client,
  ) {
    const { world } = client;
    this.display = new Display(canvas);
    const workers = (this.workers = takeWorkers());
    this.tiles = new Tiles(client, this.display.maxLayers);
    const materials = new Materials(this.atmosphere, this.tiles);
    this.terrain = new Terrain(client, workers, this.tiles, materials);
    this.horizon = new Horizon(client, this.terrain, this.atmosphere, this.tiles, this.display.isSoftware);
    const masonry = { world, workers, materials, terrain: this.terrain };
    this.ensemble = new Ensemble(client, this.atmosphere, this.tiles, masonry);
    this.ghosts = new Ghosts(world, workers, this.tiles, materials);
    this.props = new Props(client, this.atmosphere);
    this.stops = [
      client.on("reset", () => {
        // A hold that is under way is not made longer, so that reloads in a row can't freeze the view.
        if (this.firstTerrainMillis !== undefined) this.heldUntil ||= performance.now() + MAX_HOLD_MILLIS;
      }),
      // Another room's picture would mislead.
      client.on("room", () => (this.heldUntil = 0)),
    ];
    this.camera.rotation.order = "YXZ";
    this.scene.add(
      this.sky,
      this.terrain.grid.object,
      this.horizon.land.object,
      this.ensemble.object,
      this.props.object,
      this.frame.object,
    );
    this.look(client.eyes, 0, 0);
  }

  /** Some of these take a while to count, so each is worked out when it is read. */
  get stats(): StageStats {
    const { workers, firstTerrainMillis } = this;
    const { grid } = this.terrain;
    const { land, reach: horizonReach } = this.horizon;
    const { calls: drawCalls, triangles } = this.display.renderer.info.render;
    return {
      get chunksPending() {
        return grid.chunksPending;
      },
      get meshMillis() {
        return workers.medianMillis;
      },
      chunksDrawn: grid.chunksDrawn,
      get patchesDrawn() {
        return land.patchesDrawn;
      },
      patchesPending: land.patchesPending,
      horizonReach,
      drawCalls,
      triangles,
      firstTerrainMillis,
      isSettled: this.wasSettled && this.isSettled(),
    };
  }

  toScene([x, y, z]: Vec3): THREE.Vector3 {
    return new THREE.Vector3(x - this.origin[0], y - this.origin[1], z - this.origin[2]);
  }

  /** Adds the object to the scene if it has no parent, and keeps it at the point until it is removed. Call again to move it. */
  anchor(object: THREE.Object3D, point: Vec3): void {
    if (!object.parent) this.scene.add(object);
    this.anchors.set(object, point);
    object.position.copy(this.toScene(point));
  }

  /** Places the camera. `yaw` is anticlockwise from north and `pitch` above the horizon, in radians. */
  look(eye: Vec3, yaw: number, pitch: number): void {
    this.eye = eye;
    if (eye.some((at, axis) => Math.abs(at - this.origin[axis]!) > ORIGIN_STEP)) {
      const snap = (at: number) => Math.round(at / ORIGIN_STEP) * ORIGIN_STEP;
      this.origin = [snap(eye[0]), snap(eye[1]), snap(eye[2])];
      // three.js multiplies matrices in double precision, so only their small product reaches the graphics card.
      for (const { object } of [this.terrain.grid, this.horizon.land])
        object.position.copy(this.toScene([0, 0, 0]));
      for (const [object, point] of this.anchors) object.position.copy(this.toScene(point));
    }
    this.camera.position.copy(this.toScene(eye));
    this.camera.rotation.set(pitch, yaw, 0);
    this.camera.updateMatrixWorld();
  }

  /** `seconds` is the time since the last frame. It throws if a worker has failed. */
  draw(seconds: number): void {
    const { atmosphere, camera, client, display, eye } = this;
    const { grid } = this.terrain;
    if (this.workers.failure) throw this.workers.failure;
    for (const object of this.anchors.keys()) if (!object.parent) this.anchors.delete(object);
    grid.seeFrom(eye);
    this.workers.assign();
    if (this.isHorizonDue()) this.horizon.setDistance(this.horizonBlocks);
    this.horizon.update(seconds);
    this.tiles.update(performance.now());
    const { origin, showsOwnBody, showsHands, seesFrom } = this;
    this.ensemble.update({ origin, camera, showsOwnBody, showsHands, seesFrom, seconds, time: client.time });
    this.placeOutline();
    if (this.isHeld()) return;

    display.fit(camera);
    const outlook = { eye, center: this.toScene(client.eyes), reach: this.horizon.reach };
    atmosphere.update(client.world, outlook, { ...client.environment, ...this.fog }, seconds);
    this.props.update(this.origin, this.showsOwnBody);
    const spread = 2 * Math.tan(THREE.MathUtils.degToRad(camera.fov / 2));
    atmosphere.uniforms.pixelSize.value = spread / display.renderer.domElement.height;
    // From under the water, it is the back of its surface that shows.
    grid.materials[2]!.side = atmosphere.isUnderwater ? THREE.DoubleSide : THREE.FrontSide;
    // The sky alone is not worth a frame while the first terrain is on its way, and in software it would delay that.
    const isEarly = this.firstTerrainMillis === undefined && grid.chunksDrawn === 0;
    if (isEarly && !this.terrain.isComplete) display.clear(atmosphere.uniforms.horizon.value);
    else display.renderer.render(this.scene, camera);

    if (grid.chunksDrawn > 0) this.firstTerrainMillis ??= performance.now();
    this.wasSettled = this.isSettled();
  }

  outline(hit: Outlined | undefined): void {
    this.outlined = hit;
  }

  /** A new picture of the block with an id, 64 pixels square. It is empty for a block with no looks. */
  async icon(id: number): Promise<HTMLCanvasElement> {
    const block = this.client.world.definitions[id];
    const hashes = new Set(block?.quads.map((quad) => quad.tile));
    // Without a connection there are no tiles, and the block's flat colour will do.
    return paintIcon(block, await this.client.tiles(hashes).catch(() => new Map()));
  }

  /** A see-through model of a volume, with the volume's 0, 0, 0 at its origin. It rejects over 8,192 chunks of blocks. */
  ghost(chunks: Iterable<GhostChunk>, keys: readonly string[], colors: Colors = {}): Promise<THREE.Object3D> {
    return this.ghosts.make(chunks, keys, colors);
  }

  /** Takes a ghost out of the scene and frees its memory. */
  release(object: THREE.Object3D): void {
    this.ghosts.release(object.removeFromParent());
  }

  /** The nearest shape of a node on a ray, whatever blocks are in the way. `castRay` finds structures. */
  pickNode(origin: Vec3, direction: Vec3, reach = Infinity): NodePick | undefined {
    const way = new THREE.Vector3(...direction).normalize();
    return this.ensemble.cast.pick(new THREE.Raycaster(this.toScene(origin), way, 0, reach));
  }

  dispose(): void {
    for (const stop of this.stops) stop();
    this.props.clear();
    const { ensemble, ghosts, terrain, horizon, frame, workers, sky } = this;
    const textures = [this.tiles.texture.value, this.atmosphere.uniforms.clouds.value];
    for (const part of [
      ensemble,
      ghosts,
      terrain,
      horizon,
      frame,
      workers,
      sky.geometry,
      sky.material,
      ...textures,
    ])
      part.dispose();
    this.display.renderer.dispose();
  }

  /** The ground underfoot comes first, at the server too. */
  private isHorizonDue(): boolean {
    const delay = this.display.isSoftware ? SOFTWARE_HORIZON_DELAY_MILLIS : 0;
    return this.terrain.isComplete || performance.now() >= (this.firstTerrainMillis ?? Infinity) + delay;
  }

  private isHeld(): boolean {
    if (this.heldUntil === 0) return false;
    const isBack = this.terrain.isComplete && this.tiles.isSettled;
    if (isBack || performance.now() > this.heldUntil) this.heldUntil = 0;
    this.wasSettled = false;
    return this.heldUntil > 0;
  }

  private isSettled(): boolean {
    const hasLand = this.horizon.land.patchesPending === 0;
    return hasLand && this.terrain.grid.isSettled && this.tiles.isSettled && this.ensemble.isSettled;
  }

  private placeOutline(): void {
    const { object } = this.frame;
    const { cell, grid } = this.outlined ?? {};
    const frame = grid ? this.client.shown(grid) : undefined;
    object.visible = !!cell && (!grid || !!frame);
    if (!cell) return;
    this.frame.fit(this.client.world.definition(cell, grid)?.selection);
    object.quaternion.fromArray(frame?.rotation ?? [0, 0, 0, 1]);
    object.position
      .set(...cell)
      .applyQuaternion(object.quaternion)
      .add(this.toScene(frame?.position ?? [0, 0, 0]));
  }
}
