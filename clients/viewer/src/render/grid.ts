// A grid of blocks on the stage: the world, a structure or a ghost. It keeps a mesh for each region.

import * as THREE from "three";
import type { Vec3 } from "worldd-client";
import { geometryOf, releaseGeometry, showInnerFaces } from "./geometry";
import type { Content } from "./mesh/cells";
import { REGION_CHUNKS, type RegionMesh, slotOf, SPAN } from "./mesh/region";
import type { Job, JobSource, Workers } from "./workers";

const REGION_BLOCKS = 16 * REGION_CHUNKS;
/** How long a region waits for chunks that are on their way, which saves meshing it again for each. */
const PATIENCE_MILLIS = 250;
/** From further away, the holes in leaves are too small to see through. */
const INNER_FACES_BLOCKS = 56;

export interface GridSource {
  /** The workers' table that its ids are of. */
  readonly table: number;
  chunk(position: Vec3): Content;
  /** Whether more chunks are on their way. */
  isLoading?(): boolean;
  /** Hears whether a chunk is on the screen, each time that its region gets a mesh or turns out to need none. */
  onShown?(position: Vec3, isShown: boolean): void;
}

interface Region {
  readonly key: string;
  /** In regions. */
  readonly position: Vec3;
  mesh?: THREE.Mesh;
  chunksDrawn: number;
  /** When to mesh it even if chunks are missing. */
  due: number;
  isMeshing: boolean;
}

export class Grid implements JobSource {
  readonly object = new THREE.Group();
  chunksDrawn = 0;
  /** Runs when the last waiting region has got its mesh. */
  onSettled?: () => void;
  private focus: Vec3 = [0, 0, 0];
  private readonly regions = new Map<string, Region>();
  private readonly stale = new Set<Region>();
  private meshing = 0;

  /** `materials` are for opaque, cut-out and translucent blocks. */
  constructor(
    private readonly workers: Workers,
    private readonly source: GridSource,
    readonly materials: THREE.Material[],
  ) {}

  get isSettled(): boolean {
    return this.stale.size + this.meshing === 0;
  }

  get chunksPending(): number {
    let count = 0;
    for (const region of this.regions.values()) {
      if (region.isMeshing || this.stale.has(region)) count += this.chunksToMesh(region.position);
    }
    return count;
  }

  /** Notes that the cells of a chunk from `min` to `max` have changed. An edit does not wait for chunks on their way. */
  touch(chunk: Vec3, min: Vec3 = [0, 0, 0], max: Vec3 = [15, 15, 15], isEdit = false): void {
    const along = (cell: Vec3, axis: number, step: number) =>
      Math.floor((16 * chunk[axis]! + cell[axis]! + step) / REGION_BLOCKS);
    const due = isEdit ? 0 : performance.now() + PATIENCE_MILLIS;
    for (let y = along(min, 1, -1); y <= along(max, 1, 1); y++) {
      for (let z = along(min, 2, -1); z <= along(max, 2, 1); z++) {
        for (let x = along(min, 0, -1); x <= along(max, 0, 1); x++) this.makeStale([x, y, z], due);
      }
    }
  }

  /** Says where the eye is in the grid. Regions near it are meshed first, and drawn in more detail. */
  seeFrom(eye: Vec3): void {
    this.focus = eye;
    for (const region of this.regions.values()) {
      if (region.mesh) showInnerFaces(region.mesh.geometry, this.distanceTo(region) < INNER_FACES_BLOCKS);
    }
  }

  takeJobs(count: number): Job[] {
    const now = performance.now();
    const waiting = [...this.stale].map((region) => ({ region, distance: this.distanceTo(region) }));
    const jobs: Job[] = [];
    for (const { region, distance } of waiting.sort((a, b) => a.distance - b.distance)) {
      if (jobs.length === count) break;
      if (region.isMeshing) continue;
      const mayWait =
        now < region.due && (region.mesh || distance > REGION_BLOCKS) && this.source.isLoading?.();
      const chunks = this.chunksAround(region.position, !mayWait);
      if (!chunks) continue;
      this.stale.delete(region);
      if (this.chunksToMesh(region.position) > 0) jobs.push(this.jobFor(region, chunks));
      else {
        this.show(region, undefined);
        this.tellShown(region, chunks);
      }
    }
    if (this.stale.size === 0) this.workers.dismiss(this);
    if (this.isSettled) this.onSettled?.();
    return jobs;
  }

  /** Drops every mesh, and any that are being made. */
  clear(): void {
    this.stale.clear();
    this.workers.dismiss(this);
    for (const region of this.regions.values()) this.show(region, undefined);
    this.regions.clear();
  }

  dispose(): void {
    this.clear();
    for (const material of this.materials) material.dispose();
  }

  private makeStale(position: Vec3, due: number): void {
    const key = position.join();
    let region = this.regions.get(key);
    if (!region) this.regions.set(key, (region = { key, position, chunksDrawn: 0, due, isMeshing: false }));
    region.due = this.stale.has(region) ? Math.min(region.due, due) : due;
    this.stale.add(region);
    this.workers.serve(this);
  }

  private jobFor(region: Region, chunks: Content[]): Job {
    region.isMeshing = true;
    this.meshing++;
    const done = (mesh: RegionMesh) => {
      region.isMeshing = false;
      this.meshing--;
      if (this.regions.get(region.key) === region) {
        this.show(region, mesh.words.length > 0 ? mesh : undefined);
        this.tellShown(region, chunks);
      }
      if (this.isSettled) this.onSettled?.();
    };
    return { table: this.source.table, chunks, done };
  }

  private show(region: Region, quads: RegionMesh | undefined): void {
    if (region.mesh) releaseGeometry(region.mesh.removeFromParent().geometry);
    this.chunksDrawn -= region.chunksDrawn;
    this.chunksDrawn += region.chunksDrawn = quads?.chunkMillis.length ?? 0;
    region.mesh = quads && new THREE.Mesh(geometryOf(quads), this.materials);
    if (region.mesh) {
      region.mesh.position.fromArray(region.position).multiplyScalar(REGION_BLOCKS);
      region.mesh.matrixAutoUpdate = false;
      region.mesh.updateMatrix();
      this.object.add(region.mesh);
    } else if (!this.stale.has(region)) this.regions.delete(region.key);
  }

  private tellShown({ position: [x, y, z] }: Region, chunks: Content[]): void {
    for (let dy = 0; dy < REGION_CHUNKS; dy++) {
      for (let dz = 0; dz < REGION_CHUNKS; dz++) {
        for (let dx = 0; dx < REGION_CHUNKS; dx++) {
          const position: Vec3 = [REGION_CHUNKS * x + dx, REGION_CHUNKS * y + dy, REGION_CHUNKS * z + dz];
          this.source.onShown?.(position, chunks[slotOf(dx, dy, dz)] !== undefined);
        }
      }
    }
  }

  /** The chunks that a region's mesh depends on, or nothing if one is missing and that is not allowed. */
  private chunksAround([x, y, z]: Vec3, allowsGaps: boolean): Content[] | undefined {
    const chunks = new Array<Content>(SPAN ** 3);
    for (let dy = -1; dy <= REGION_CHUNKS; dy++) {
      for (let dz = -1; dz <= REGION_CHUNKS; dz++) {
        for (let dx = -1; dx <= REGION_CHUNKS; dx++) {
          const chunk = this.source.chunk([
            REGION_CHUNKS * x + dx,
            REGION_CHUNKS * y + dy,
            REGION_CHUNKS * z + dz,
          ]);
          if (!chunk && !allowsGaps) return undefined;
          chunks[slotOf(dx, dy, dz)] = chunk && { ids: chunk.ids, light: chunk.light };
        }
      }
    }
    return chunks;
  }

  /** How many of a region's chunks are held and are not all air. */
  private chunksToMesh([x, y, z]: Vec3): number {
    let count = 0;
    for (let dy = 0; dy < REGION_CHUNKS; dy++) {
      for (let dz = 0; dz < REGION_CHUNKS; dz++) {
        for (let dx = 0; dx < REGION_CHUNKS; dx++) {
          if (
            this.source.chunk([REGION_CHUNKS * x + dx, REGION_CHUNKS * y + dy, REGION_CHUNKS * z + dz])?.ids
          )
            count++;
        }
      }
    }
    return count;
  }

  private distanceTo({ position }: Region): number {
    const gap = (axis: number) => (position[axis]! + 0.5) * REGION_BLOCKS - this.focus[axis]!;
    return Math.sqrt(gap(0) ** 2 + gap(1) ** 2 + gap(2) ** 2);
  }
}
