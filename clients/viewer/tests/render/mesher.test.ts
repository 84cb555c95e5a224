import type { Vec3 } from "worldd-client";
import { describe, expect, test } from "vitest";
import { UP } from "../../src/render/mesh/faces";
import { Looks } from "../../src/render/mesh/looks";
import { Mesher } from "../../src/render/mesh/mesher";
import { CUTOUT, INNER, TRANSLUCENT } from "../../src/render/mesh/quads";
import { meshRegion, slotOf, SPAN } from "../../src/render/mesh/region";
import { cellFaces, mesh, unpack } from "./compare";
import { type Around, faceOf, meshPlainly } from "./plain";
import { alone, BLOCKS, idOf, randomChunks } from "./samples";

const SKY = 5;
const SHADE = 9;

const filled =
  (key: string, neighbours: { ids: number } | undefined): Around =>
  (x, y, z) =>
    x || y || z ? neighbours : { ids: idOf(key) };
const pair = (first: string, second: string) => mesh(BLOCKS, alone([first, [4, 4, 4]], [second, [5, 4, 4]]));
const area = (first: string, second: string) => cellFaces(pair(first, second)).length;

test.each([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])(
  "the mesher equals its plain twin with seed %i",
  (seed) => {
    const around = randomChunks(seed, BLOCKS.length);
    const [fast, plain] = [mesh(BLOCKS, around), meshPlainly(BLOCKS, around)];
    expect(cellFaces(fast)).toEqual(cellFaces(plain));
    expect(fast.length).toBeLessThan(plain.length);
  },
);

describe("merging", () => {
  test("makes six quads of a full chunk, each with its tile 16 times over", () => {
    const quads = mesh(BLOCKS, filled("stone", { ids: 0 }));
    expect(quads.map((quad) => faceOf(quad.vertices))).toEqual([0, 1, 2, 3, 4, 5]);
    const us = quads[UP]!.vertices.map((vertex) => vertex[3]!);
    expect(Math.max(...us) - Math.min(...us)).toBe(16);
  });

  test("leaves alone a face whose picture does not repeat", () => {
    expect(pair("stone", "stone")).toHaveLength(6);
    expect(pair("half a tile", "half a tile")).toHaveLength(10);
  });

  test("has room for a chessboard, where nothing merges", () => {
    const ids = Uint16Array.from({ length: 4096 }, (_, at) => (at ^ (at >> 4) ^ (at >> 8)) & 1);
    expect(mesh(BLOCKS, (x, y, z) => (x || y || z ? { ids: 0 } : { ids }))).toHaveLength(6 * 2048);
  });
});

describe("hiding", () => {
  test("draws nothing towards chunks that are not loaded", () => {
    expect(mesh(BLOCKS, filled("stone", undefined))).toEqual([]);
  });

  test.each([
    ["stone", "glass", 11],
    ["glass", "glass", 10],
    ["glass", "ice", 12],
    ["water", "shallows[level=0]", 10],
    ["snow", "snow", 10],
    ["snow", "slab", 12],
  ])("%s beside %s shows %i faces", (first, second, faces) => {
    expect(area(first, second)).toBe(faces);
  });

  test("keeps the faces between leaves apart from the rest", () => {
    const passes = pair("leaves", "leaves").map((quad) => quad.pass);
    expect(passes).toEqual([...new Array(6).fill(CUTOUT), INNER, INNER]);
  });

  test("draws no water under ice", () => {
    expect(mesh(BLOCKS, alone(["water", [4, 4, 4]], ["ice", [4, 5, 4]]))).toHaveLength(11);
  });

  test("leaves no bubble around kelp, and no water around it on land", () => {
    expect(pair("water", "kelp").filter((quad) => quad.pass === TRANSLUCENT)).toHaveLength(6);
    expect(area("water", "kelp")).toBe(10 + 1);
    expect(area("air", "kelp")).toBe(1);
  });
});

describe("light", () => {
  /** A value at each corner of the top of the block at 4, 4, 4, by its x and z. */
  const onTop = (around: Around, value: number) => {
    const isTop = (vertices: number[][]) => faceOf(vertices) === UP && vertices[0]![1] === 5;
    const top = mesh(BLOCKS, around).find((quad) => isTop(quad.vertices))!;
    return Object.fromEntries(top.vertices.map((vertex) => [`${vertex[0]},${vertex[2]}`, vertex[value]]));
  };

  test("shades a corner by the blocks that stand around it", () => {
    const cells: Vec3[] = [
      [4, 4, 4],
      [5, 5, 4],
      [4, 5, 5],
    ];
    const around = alone(...cells.map((cell): [string, Vec3] => ["stone", cell]));
    expect(onTop(around, SHADE)).toEqual({ "4,4": 0, "5,4": 1, "4,5": 1, "5,5": 3 });
  });

  test("gives a corner the mean of the four cells over it", () => {
    const { ids } = alone(["stone", [4, 4, 4]])(0, 0, 0)!;
    const sky = Uint8Array.from({ length: 4096 }, (_, at) => at & 15);
    const around: Around = () => ({ ids, light: [sky, 0, 0, 0] });
    expect(onTop(around, SKY)).toEqual({
      "4,4": 12 * 3.5,
      "4,5": 12 * 3.5,
      "5,4": 12 * 4.5,
      "5,5": 12 * 4.5,
    });
  });
});

test("a region puts each chunk in its place, and hides the faces between them", () => {
  const looks = new Looks();
  looks.add(BLOCKS);
  const chunks = new Array<{ ids: number }>(SPAN ** 3).fill({ ids: 0 });
  chunks[slotOf(1, 0, 1)] = chunks[slotOf(1, 1, 1)] = { ids: idOf("stone") };
  const region = meshRegion(new Mesher(), looks, chunks);
  const points = unpack(region).flatMap((quad) => quad.vertices);
  const ends = (axis: number) =>
    [Math.min, Math.max].map((pick) => pick(...points.map((point) => point[axis]!)));
  expect([0, 1, 2].map(ends)).toEqual([
    [16, 32],
    [0, 32],
    [16, 32],
  ]);
  expect(points).toHaveLength(4 * 10);
  expect(region.chunkMillis).toHaveLength(2);
});
