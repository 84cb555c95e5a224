// The horizon's meshes, against the solid that they stand for, on made-up patches.

import * as THREE from "three";
import type { HorizonPatch, Vec3 } from "worldd-client";
import { expect, test } from "vitest";
import { Cover } from "../../src/render/horizon/cover";
import { Land } from "../../src/render/horizon/land";
import { paintOf } from "../../src/render/horizon/paints";
import { DARK, FLOOR, HEIGHT_STEPS, SHORTS_PER_VERTEX } from "../../src/render/horizon/quads";
import { BLOCKS, idOf } from "./samples";

const STONE = idOf("stone");
const BARRIER = BLOCKS.length;
const PAINTS = [...BLOCKS, { ...BLOCKS[STONE]!, mode: "invisible" as const }].map(paintOf);
const DOWNWARDS: Vec3 = [0, -1, 0];

type Spot = (x: number, z: number) => [id: number, height: number];

function patchOf(level: number, x: number, z: number, spot: Spot): HorizonPatch {
  const spotSize = 4 << level;
  const spots = Array.from({ length: 1024 }, (_, at) =>
    spot((32 * x + (at % 32)) * spotSize, (32 * z + (at >> 5)) * spotSize),
  );
  const [ids, heights] = [Uint32Array.from(spots, ([id]) => id), Int16Array.from(spots, ([, y]) => y)];
  return { level, x, z, spotSize, ids, heights };
}

interface Face {
  box: THREE.Box3;
  normal: THREE.Vector3;
  isDark: boolean;
}

/** A land, and its plain twin: a test of whether a point is in it. */
class Scene {
  readonly cover = new Cover();
  readonly land: Land;
  readonly patches = new Set<HorizonPatch>();
  private readonly chunks = new Set<string>();

  constructor(
    readonly center: Vec3 = [0, 0, 0],
    isLit: (cell: Vec3) => boolean = () => true,
    detail = Infinity,
  ) {
    this.land = new Land({ paints: PAINTS, cover: this.cover, isLit }, new THREE.Material(), detail);
  }

  add(...patches: HorizonPatch[]): void {
    for (const patch of patches) {
      this.patches.add(patch);
      this.land.add(patch);
    }
  }

  drop(patch: HorizonPatch): void {
    this.patches.delete(patch);
    this.land.drop(patch);
  }

  show(chunk: Vec3, isShown = true): void {
    this.cover.set(chunk, isShown);
    this.chunks[isShown ? "add" : "delete"](chunk.join());
  }

  isSolid([x, y, z]: Vec3): boolean {
    if (this.chunks.has([x, y, z].map((at) => Math.floor(at / 16)).join())) return false;
    let [level, top] = [Infinity, -Infinity];
    for (const patch of this.patches) {
      const column = Math.floor(x / patch.spotSize) - 32 * patch.x;
      const row = Math.floor(z / patch.spotSize) - 32 * patch.z;
      if (patch.level > level || Math.min(column, row) < 0 || Math.max(column, row) > 31) continue;
      level = patch.level;
      top = patch.heights[32 * row + column]! + PAINTS[patch.ids[32 * row + column]!]!.height;
    }
    return y < top;
  }

  /** What the next frame draws. A face's front is where its corners run anticlockwise. */
  faces(millis = Infinity): Face[] {
    this.land.update(this.center, Infinity, millis);
    return (this.land.object.children as THREE.Mesh[]).flatMap(({ geometry, matrix }) => {
      const shorts = geometry.getAttribute("place").array;
      const corner = (vertex: number) => {
        const point = new THREE.Vector3().fromArray(shorts, SHORTS_PER_VERTEX * vertex);
        if (point.y === FLOOR * HEIGHT_STEPS) point.y = this.land.floor * HEIGHT_STEPS;
        return point.applyMatrix4(matrix);
      };
      const bounds = geometry.boundingSphere!.clone().applyMatrix4(matrix);
      return geometry.groups.flatMap(({ start, count }) =>
        Array.from({ length: count / 6 }, (_, quad) => {
          const first = 4 * (start / 6 + quad);
          const corners = [0, 1, 2, 3].map((at) => corner(first + at));
          if (corners.some((at) => bounds.distanceToPoint(at) > 1e-3)) throw new Error("it would be culled");
          return {
            box: new THREE.Box3().setFromPoints(corners),
            normal: new THREE.Triangle(corners[0], corners[1], corners[2]).getNormal(new THREE.Vector3()),
            isDark: (shorts[SHORTS_PER_VERTEX * first + 7]! & DARK) !== 0,
          };
        }),
      );
    });
  }
}

/** The nearest face that turns its front to a ray. */
function cast(faces: Face[], from: Vec3, way: Vec3): { distance: number; face?: Face } {
  const ray = new THREE.Ray(new THREE.Vector3(...from), new THREE.Vector3(...way));
  const point = new THREE.Vector3();
  let best: ReturnType<typeof cast> = { distance: Infinity };
  for (const face of faces) {
    if (face.normal.dot(ray.direction) >= 0 || !ray.intersectBox(face.box, point)) continue;
    const distance = point.distanceTo(ray.origin);
    if (distance < best.distance) best = { distance, face };
  }
  return best;
}

/** How far a ray gets in the plain twin, cell by cell, before it leaves the space that `isIn` holds for. */
function march(scene: Scene, from: Vec3, way: Vec3, isIn: (point: Vec3) => boolean): number {
  const at = (distance: number) =>
    from.map((start, axis) => start + way[axis]! * distance) as unknown as Vec3;
  for (let distance = 0; ;) {
    const point = at(distance + 1e-6);
    if (!isIn(point)) return Infinity;
    if (scene.isSolid(point)) return distance;
    const steps = [4, 0.5, 4].map((size, axis) => {
      const next = (Math.floor(point[axis]! / size) + Number(way[axis]! > 0)) * size;
      return (next - from[axis]!) / way[axis]!;
    });
    distance = Math.min(...steps);
  }
}

function dice(seed: number): () => number {
  return () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
}

test.each([
  [1, 0, 0],
  [2, -29_999_104, 29_999_104],
])("every ray stops where the land begins, as patches and chunks come and go (seed %i)", (seed, x0, z0) => {
  const roll = dice(7919 * seed);
  const pick = (count: number) => Math.floor(roll() * count);
  // Plains that merge, rough ground, towers and pits. No level agrees with another.
  const rough = (level: number): Spot => {
    const plain = pick(40);
    return (x, z) => {
      if (((x >> 5) + (z >> 6) + level) % 3 === 0) return [STONE, plain];
      return [[STONE, idOf("slab"), idOf("water")][pick(3)]!, pick(30) === 0 ? pick(200) - 80 : pick(4)];
    };
  };
  const around = (level: number) =>
    [0, 1, 2, 3].map((at) =>
      patchOf(level, (x0 >> (7 + level)) - (at & 1), (z0 >> (7 + level)) - (at >> 1), rough(level)),
    );
  const [roots, children, grandchildren] = [around(2), around(1), around(0)];
  const scene = new Scene([x0, 0, z0]);
  const isIn = ([x, y, z]: Vec3) => Math.max(Math.abs(x - x0), Math.abs(z - z0), Math.abs(y)) < 512;
  const changes = [
    () => scene.add(...roots),
    () => scene.add(...children.slice(1), grandchildren[1]!, grandchildren[2]!),
    () => undefined,
    () => [grandchildren[1]!, children[1]!].forEach((patch) => scene.drop(patch)),
    () => scene.add(children[0]!, grandchildren[0]!),
  ];
  let hits = 0;
  for (const change of changes) {
    change();
    for (let count = 0; count < 500; count++)
      scene.show([x0 / 16 + pick(8) - 4, pick(12) - 8, z0 / 16 + pick(8) - 4], roll() < 0.7);
    const faces = scene.faces();
    for (let ray = 0; ray < 400; ray++) {
      const spread = ray % 2 ? 128 : 700;
      const from: Vec3 = [x0 + (roll() - 0.5) * spread, roll() * 220 - 128, z0 + (roll() - 0.5) * spread];
      if (scene.isSolid(from)) continue;
      const way = new THREE.Vector3(roll() - 0.5, roll() - 0.7, roll() - 0.5).normalize().toArray();
      const wanted = march(scene, from, way, isIn);
      expect(cast(faces, from, way).distance, `from ${from} along ${way}`).toBeCloseTo(wanted, 3);
      if (wanted < Infinity) hits++;
    }
  }
  expect(hits).toBeGreaterThan(700);
});

test("a plain is a few quads, and a tower on it has four upright walls", () => {
  const scene = new Scene();
  scene.add(patchOf(1, 0, 0, (x, z) => [STONE, x === 40 && z === 80 ? 99 : 9]));
  const faces = scene.faces();
  expect(faces.length).toBeLessThan(40);
  const walls = faces.filter(({ box, normal }) => box.max.y === 100 && normal.y === 0);
  expect(walls.map(({ box }) => [...box.min, ...box.max]).sort()).toEqual([
    [40, 10, 80, 40, 100, 88],
    [40, 10, 80, 48, 100, 80],
    [40, 10, 88, 48, 100, 88],
    [48, 10, 80, 48, 100, 88],
  ]);
});

test("a child stays until the parent that takes its place has a mesh", () => {
  const scene = new Scene();
  const child = patchOf(0, 0, 0, () => [STONE, 9]);
  scene.add(child);
  scene.faces();
  scene.add(
    patchOf(2, 1, 0, () => [STONE, 0]),
    patchOf(1, 0, 0, () => [STONE, 19]),
  );
  scene.drop(child);
  // With no time to spare, a frame meshes one patch.
  const heights = [0, 1].map(() => 100 - cast(scene.faces(0), [9, 100, 9], DOWNWARDS).distance);
  expect(heights).toEqual([10, 20]);
});

test("with less detail, a far patch leaves the drawing to its parent", () => {
  const scene = new Scene([0, 0, 0], undefined, 0.9);
  scene.add(
    patchOf(1, 0, 0, () => [STONE, 9]),
    patchOf(0, 0, 0, () => [STONE, 19]),
    patchOf(0, 1, 0, () => [STONE, 19]),
  );
  const faces = scene.faces();
  expect([9, 200].map((x) => 100 - cast(faces, [x, 100, 9], DOWNWARDS).distance)).toEqual([20, 10]);
});

test("the wall towards a chunk is dark below where the sky reaches", () => {
  const scene = new Scene([0, 0, 0], ([, y]) => y >= 5);
  scene.add(patchOf(0, 0, 0, () => [STONE, 11]));
  scene.show([2, 0, 2]);
  const faces = scene.faces();
  expect([4.5, 5.5].map((y) => cast(faces, [41, y, 41], [1, 0, 0]).face?.isDark)).toEqual([true, false]);
});

test("an island floats, with nothing around it or under it", () => {
  const scene = new Scene();
  scene.add(patchOf(0, 0, 0, (x, z) => (Math.max(x, z) < 48 ? [STONE, 63] : [0, 0])));
  scene.show([1, 1, 1]);
  const faces = scene.faces();
  expect(cast(faces, [90, 100, 9], DOWNWARDS).distance).toBe(Infinity);
  expect(cast(faces, [25, 25, 25], DOWNWARDS).distance).toBe(Infinity);
  expect(cast(faces, [25, 25, 25], [0, 1, 0]).distance).toBe(35);
});

test("an invisible block makes neither a tower nor a pit", () => {
  const scene = new Scene();
  scene.add(patchOf(0, 0, 0, (x) => (x % 8 ? [STONE, 9] : [BARRIER, 50])));
  const faces = scene.faces();
  expect([1, 9].map((x) => cast(faces, [x, 100, 1], DOWNWARDS).distance)).toEqual([90, 90]);
});

test("the land reaches to its nearest gap, which is also where it is too coarse to meet the chunks", () => {
  const scene = new Scene();
  const reach = (x = 200) => (scene.faces(), scene.land.reach([x, 0, 300], 5000));
  expect(reach()).toBe(0);
  scene.add(patchOf(3, 0, 0, () => [STONE, 0]));
  expect(reach()).toBe(200);
  scene.show([12, 0, 18]);
  expect(reach()).toBe(0);
  scene.add(
    patchOf(2, 0, 0, () => [STONE, 0]),
    patchOf(3, -1, 0, () => [STONE, 0]),
  );
  expect(reach()).toBe(300);
  // Nothing is missing beyond the end of the world.
  scene.add(patchOf(2, 58_593, 0, () => [STONE, 0]));
  expect(reach(29_999_999)).toBe(212);
});
