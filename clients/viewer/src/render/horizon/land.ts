// The patches that are held, their meshes, and which quarters of them show.

import * as THREE from "three";
import type { HorizonPatch, Vec3 } from "worldd-client";
import { indicesFor, releaseGeometry } from "../geometry";
import type { Cover, Square } from "./cover";
import { LandMesher, type Setting } from "./mesher";
import type { Paint } from "./paints";
import { FLOOR, HEIGHT_STEPS, SHORTS_PER_QUAD, SHORTS_PER_VERTEX } from "./quads";
import { childOf, distanceTo, parentOf, type Place, type Relief, reliefOf, SPOTS, squareOf } from "./relief";

const COARSEST_LEVEL = 6;
/** Spots of a higher level are wider than a chunk, so chunks can't be cut out of them. */
const COARSEST_CUT_LEVEL = 2;
/** How far the floor lies under the lowest spot, which is how thick a floating plain looks. */
const FLOOR_DEPTH = 4;
const WORLD_EDGE = 30_000_000;

export interface LandSource {
  readonly paints: readonly (Paint | undefined)[];
  readonly cover: Cover;
  isLit(cell: Vec3): boolean;
}

interface Quarter {
  readonly square: Square;
  /** The key of the patch that takes its place. */
  readonly child: number;
  vertices: Int16Array;
  /** Whether chunks on the screen touch it. */
  isNear: boolean;
  isStale: boolean;
}

interface Tract {
  readonly relief: Relief;
  readonly quarters: Quarter[];
  readonly mesh: THREE.Mesh;
}

export class Land {
  readonly object = new THREE.Group();
  /** No spot is as low. */
  floor = 0;
  /** Where some spot has nothing, the land floats, and ends at the floor. Otherwise it has no bottom. */
  private floats = false;
  private readonly mesher = new LandMesher();
  private readonly tracts = new Map<number, Tract>();
  private readonly arrived = new Map<number, HorizonPatch>();
  private readonly dropped = new Map<number, Place>();

  /** A patch that is over `detail` of its widths away leaves the drawing to its parent. */
  constructor(
    private readonly source: LandSource,
    private readonly material: THREE.Material,
    private readonly detail = Infinity,
  ) {}

  get patchesDrawn(): number {
    return this.object.children.filter((mesh) => mesh.visible).length;
  }

  get patchesPending(): number {
    return this.arrived.size;
  }

  add(patch: HorizonPatch): void {
    this.dropped.delete(keyOf(patch));
    this.arrived.set(keyOf(patch), patch);
  }

  drop(place: Place): void {
    this.arrived.delete(keyOf(place));
    this.dropped.set(keyOf(place), place);
  }

  clear(): void {
    for (const key of this.tracts.keys()) this.remove(key);
    this.arrived.clear();
    this.dropped.clear();
  }

  /**
   * Meshes new patches for about `millis`, and at least one. What borders on chunks that came or went is meshed
   * whatever that takes, since it must change in the same frame. Land beyond `sight` from `center` is left out.
   */
  update(center: Vec3, sight: number, millis: number): void {
    const hasChanged = this.source.cover.takeChanges();
    for (const { quarters } of this.tracts.values()) {
      for (const quarter of quarters) {
        if (!hasChanged(quarter.square)) continue;
        quarter.isNear = this.source.cover.touches(quarter.square);
        quarter.isStale = true;
      }
    }
    if (this.arrived.size + this.dropped.size > 0) this.admit(center, performance.now() + millis);
    for (const tract of this.tracts.values()) this.arrange(tract, center, sight);
  }

  /** How far from a point the land has no gap, up to `most`. */
  reach([fromX, , fromZ]: Vec3, most: number): number {
    const search = (place: Place, stands: boolean) => {
      const square = squareOf(place);
      const distance = distanceTo(square, fromX, fromZ);
      if (stands || distance >= most || isOutside(square)) return;
      if (place.level < 0) return void (most = distance);
      const tract = this.tracts.get(keyOf(place));
      for (let quarter = 0; quarter < 4; quarter++)
        search(childOf(place, quarter), !!tract && canShow(tract, tract.quarters[quarter]!));
    };
    const { side } = squareOf({ level: COARSEST_LEVEL, x: 0, z: 0 });
    const [x, z] = [Math.floor(fromX / side), Math.floor(fromZ / side)];
    // The point's own square comes first, since a gap in it spares most of the search.
    for (const dx of [0, -1, 1])
      for (const dz of [0, -1, 1]) search({ level: COARSEST_LEVEL, x: x + dx, z: z + dz }, false);
    return most;
  }

  private admit([x, , z]: Vec3, deadline: number): void {
    const distance = (patch: Place) => distanceTo(squareOf(patch), x, z);
    const waiting = [...this.arrived.values()].sort((a, b) => b.level - a.level || distance(a) - distance(b));
    for (const patch of waiting) {
      this.arrived.delete(keyOf(patch));
      this.remove(keyOf(patch));
      this.tracts.set(keyOf(patch), this.tractOf(patch));
      if (performance.now() >= deadline) break;
    }
    for (const [key, place] of this.dropped) {
      if (this.awaitsAncestor(place)) continue;
      this.dropped.delete(key);
      this.remove(key);
    }
    this.settleFloor();
  }

  private awaitsAncestor(place: Place): boolean {
    const parent = parentOf(place);
    return place.level < COARSEST_LEVEL && (this.arrived.has(keyOf(parent)) || this.awaitsAncestor(parent));
  }

  private settleFloor(): void {
    const reliefs = [...this.tracts.values()].map((tract) => tract.relief);
    const lowest = Math.min(...reliefs.map((relief) => relief.lowest));
    const floor = lowest < Infinity ? Math.floor(lowest) - FLOOR_DEPTH : 0;
    const floats = reliefs.some((relief) => relief.hasVoid);
    if (floor === this.floor && floats === this.floats) return;
    [this.floor, this.floats] = [floor, floats];
    for (const tract of this.tracts.values()) {
      for (const quarter of tract.quarters) quarter.isStale ||= quarter.isNear;
      this.bound(tract);
    }
  }

  private tractOf(patch: HorizonPatch): Tract {
    const relief = reliefOf(patch, this.source.paints);
    const quarters = [0, 1, 2, 3].map((quarter): Quarter => {
      const child = childOf(patch, quarter);
      const square = squareOf(child);
      const isNear = this.source.cover.touches(square);
      // One that is near waits until the floor is known.
      const vertices = isNear ? new Int16Array() : this.meshQuarter(relief, quarter, false);
      return { square, child: keyOf(child), vertices, isNear, isStale: isNear };
    });
    const mesh = new THREE.Mesh(geometryOf(quarters), [this.material]);
    const { x, z } = squareOf(patch);
    mesh.position.set(x, 0, z);
    mesh.scale.set(patch.spotSize, 1 / HEIGHT_STEPS, patch.spotSize);
    mesh.matrixAutoUpdate = false;
    mesh.updateMatrix();
    // After the chunks, which hide much of it.
    mesh.renderOrder = 1;
    this.object.add(mesh);
    const tract = { relief, quarters, mesh };
    this.bound(tract);
    return tract;
  }

  private meshQuarter(relief: Relief, quarter: number, isNear: boolean): Int16Array {
    const { floor, source } = this;
    const depths: Pick<Setting, "floor" | "base" | "cover"> = isNear
      ? { floor, base: this.floats ? floor : -Infinity, cover: source.cover }
      : { floor: FLOOR, base: FLOOR };
    const isLit = (cell: Vec3) => source.isLit(cell);
    return this.mesher.mesh(relief, quarter, { paints: source.paints, isLit, ...depths });
  }

  /** Shows the quarters that no child replaces. */
  private arrange(tract: Tract, [x, , z]: Vec3, sight: number): void {
    const { relief, quarters, mesh } = tract;
    const isClose = (square: Square) => distanceTo(square, x, z) < this.detail * square.side;
    const isUsed = isClose(squareOf(relief)) || !this.tracts.has(keyOf(parentOf(relief)));
    const shown = quarters.map((quarter) => {
      const isReplaced = this.tracts.has(quarter.child) && isClose(quarter.square);
      return isUsed && !isReplaced && canShow(tract, quarter) && distanceTo(quarter.square, x, z) < sight;
    });
    if (quarters.some((quarter, at) => quarter.isStale && shown[at])) {
      quarters.forEach((quarter, at) => {
        if (!quarter.isStale || !shown[at]) return;
        quarter.vertices = this.meshQuarter(relief, at, quarter.isNear);
        quarter.isStale = false;
      });
      releaseGeometry(mesh.geometry);
      mesh.geometry = geometryOf(quarters);
      this.bound(tract);
    }

    const { groups } = mesh.geometry;
    groups.length = 0;
    let start = 0;
    quarters.forEach(({ vertices }, at) => {
      const count = (6 * vertices.length) / SHORTS_PER_QUAD;
      const last = groups.at(-1);
      if (shown[at] && last && last.start + last.count === start) last.count += count;
      else if (shown[at] && count > 0) groups.push({ start, count, materialIndex: 0 });
      start += count;
    });
    mesh.visible = groups.length > 0;
  }

  /** For culling. three.js scales the radius by the largest of the mesh's scales, which is the size of a spot. */
  private bound({ relief, quarters, mesh }: Tract): void {
    let lowest = this.floor;
    for (const { vertices, isNear } of quarters) {
      for (let at = 1; isNear && at < vertices.length; at += SHORTS_PER_QUAD / 2)
        lowest = Math.min(lowest, vertices[at]! / HEIGHT_STEPS);
    }
    const highest = Math.max(relief.highest, lowest);
    const center = new THREE.Vector3(SPOTS / 2, ((lowest + highest) / 2) * HEIGHT_STEPS, SPOTS / 2);
    const radius = Math.hypot(SPOTS, SPOTS, (highest - lowest) / relief.spotSize) / 2;
    mesh.geometry.boundingSphere = new THREE.Sphere(center, radius);
  }

  private remove(key: number): void {
    const tract = this.tracts.get(key);
    if (tract) releaseGeometry(tract.mesh.removeFromParent().geometry);
    this.tracts.delete(key);
  }
}

function canShow({ relief }: Tract, { isNear }: Quarter): boolean {
  return !isNear || relief.level <= COARSEST_CUT_LEVEL;
}

function isOutside({ x, z, side }: Square): boolean {
  return Math.max(x, z) >= WORLD_EDGE || Math.min(x, z) + side <= -WORLD_EDGE;
}

/** A quarter of a patch of level 0 has the level -1, and coordinates of 20 bits. */
function keyOf({ level, x, z }: Place): number {
  return (x * 2 ** 21 + z) * 16 + level + 1;
}

/** Joins the quarters' vertices, which become views of the whole. */
function geometryOf(quarters: Quarter[]): THREE.BufferGeometry {
  const shorts = new Int16Array(quarters.reduce((sum, { vertices }) => sum + vertices.length, 0));
  let start = 0;
  for (const quarter of quarters) {
    shorts.set(quarter.vertices, start);
    quarter.vertices = shorts.subarray(start, (start += quarter.vertices.length));
  }
  const vertices = new THREE.InterleavedBuffer(shorts, SHORTS_PER_VERTEX);
  const geometry = new THREE.BufferGeometry();
  geometry.setAttribute("place", new THREE.InterleavedBufferAttribute(vertices, 4, 0));
  geometry.setAttribute("look", new THREE.InterleavedBufferAttribute(vertices, 4, 4));
  return geometry.setIndex(indicesFor(shorts.length / SHORTS_PER_QUAD));
}
